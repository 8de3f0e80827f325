package schedule

import (
	"reflect"
	"slices"
)

// Handler answers one type of request, for [Plugin.Handlers].
type Handler struct {
	request, response reflect.Type
	setUp             any // a func(*Setup) func(Request) (Response, error)
}

// Handle returns the handler of Request. It is set up like a system, once for
// each caller, so what it must remember belongs in a resource.
func Handle[Request, Response any](setUp func(*Setup) func(Request) (Response, error)) Handler {
	return Handler{reflect.TypeFor[Request](), reflect.TypeFor[Response](), setUp}
}

// Caller returns a function that calls the handler of Request directly. The
// system takes on all the access that the handler obtains.
func Caller[Request, Response any](s *Setup) func(Request) (Response, error) {
	s.open()
	request := reflect.TypeFor[Request]()
	handler, exists := s.app.handlers[request]
	setUp, fits := handler.setUp.(func(*Setup) func(Request) (Response, error))
	switch {
	case !exists:
		s.fault(ErrMissing, "calls the handler of %v, which no plugin has", request)
	case !fits:
		s.fault(ErrMissing, "expects %v in answer to %v, but the handler gives %v", reflect.TypeFor[Response](), request, handler.response)
	case slices.Contains(s.calls, request):
		s.fault(ErrOrder, "uses handlers that call each other: %s", chain(append(s.calls, request), " calls ", reflect.Type.String))
	default:
		s.calls = append(s.calls, request)
		defer func() { s.calls = s.calls[:len(s.calls)-1] }()
		call := setUp(&Setup{s.Group, s.Group, s.session})
		if call == nil {
			s.fault(ErrInvalid, "calls the handler of %v, whose set-up returns nil", request)
		}
		return call
	}
	return nil
}
