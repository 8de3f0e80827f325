package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

const (
	// largestReply is about what an agent can take in at once.
	largestReply = 256 << 10
	// largestOverview is more, as the tables in it are left out afterwards.
	largestOverview = 64 << 20
	replyPatience   = 30 * time.Second
)

// inspectorClient calls the JSON API of one inspector.
type inspectorClient struct {
	page  *url.URL // ends in a slash
	token string
	http  http.Client
}

// apiRequest is one call of that API.
type apiRequest struct {
	route string // such as "GET entity"
	query url.Values
	body  []byte
	run   string // a change is refused if the game is in another
}

// newInspectorClient takes the page's address as it is printed, typed, or copied from a browser.
func newInspectorClient(address, token string) (*inspectorClient, error) {
	address, fragment, _ := strings.Cut(strings.TrimSpace(address), "#")
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	page, err := url.Parse(address)
	if err != nil || page.Hostname() == "" || page.Scheme != "http" && page.Scheme != "https" {
		return nil, errors.New("the URL is that of the inspector's page, such as http://127.0.0.1:8080/inspect/")
	}
	if given, ok := strings.CutPrefix(fragment, "token="); ok {
		unescaped, _ := url.PathUnescape(given)
		token = cmp.Or(unescaped, given)
	}
	page.RawQuery = ""
	c := &inspectorClient{page: page.JoinPath("/"), token: strings.TrimSpace(token), http: http.Client{Timeout: replyPatience}}
	// Following one would turn an edit into a GET, or take the token elsewhere.
	c.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return c, nil
}

// send returns the JSON of the reply, or an error that tells the agent what to do.
func (c *inspectorClient) send(ctx context.Context, r apiRequest) ([]byte, error) {
	method, name, _ := strings.Cut(r.route, " ")
	address := c.page.JoinPath("api", name)
	address.RawQuery = r.query.Encode()
	request, err := http.NewRequestWithContext(ctx, method, address.String(), bytes.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	if c.token != "" {
		request.Header.Set("Authorization", "Bearer "+c.token)
	}
	if r.run != "" {
		request.Header.Set("Orrery-Run", r.run)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, fmt.Errorf("the inspector does not answer; is the game running? %w", err)
	}
	defer func() { _ = response.Body.Close() }()
	limit := largestReply
	if name == "overview" {
		limit = largestOverview
	}
	reply, err := io.ReadAll(io.LimitReader(response.Body, int64(limit)+1))
	switch {
	case err != nil:
		return nil, err
	case response.StatusCode == http.StatusOK && len(reply) > limit && reply[0] == '{':
		return nil, fmt.Errorf("the reply has more than %d bytes; give a lower limit, or read one value at a time with part", limit)
	case response.StatusCode == http.StatusOK && json.Valid(reply):
		return bytes.TrimSpace(reply), nil
	}
	return nil, c.refusal(response, reply)
}

func (c *inspectorClient) refusal(response *http.Response, reply []byte) error {
	var refused struct{ Error string }
	if json.Unmarshal(reply, &refused) != nil || refused.Error == "" {
		if to := response.Header.Get("Location"); to != "" {
			return fmt.Errorf("%s redirects to %.200q; give orrery mcp the final address of the page", c.page.Redacted(), to)
		}
		return fmt.Errorf("%s answered %d, and not as an inspector does; its address often ends in /inspect/", c.page.Redacted(), response.StatusCode)
	}
	switch response.StatusCode {
	case http.StatusUnauthorized:
		return fmt.Errorf("%s; orrery mcp takes it from %s, or from #token= in the URL", refused.Error, tokenVariable)
	case http.StatusPreconditionFailed:
		return fmt.Errorf("%s; call schema, and search again, as the old handles mean nothing", refused.Error)
	}
	return errors.New(refused.Error)
}
