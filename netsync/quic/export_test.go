package quic

// These let the tests choose sockets and addresses, where Dialer has the system choose.
var (
	DialOn       = dialOn
	DialFirst    = dialFirst
	WithProtocol = withProtocol
)
