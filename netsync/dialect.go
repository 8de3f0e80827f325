package netsync

// dialect is what a server and one client have agreed on.
type dialect struct {
	protocol uint64
	catalog  catalog
}

// agree checks a hello against the server's types.
func (s *Server) agree(h hello, schema *schema) (dialect, error) {
	d := dialect{protocol: h.protocol, catalog: s.catalog}
	if h.asksForSchema() {
		return d, nil
	}
	if err := schema.compare(h.Schema); err != nil {
		return d, err
	}
	return d, s.catalog.compare(h.Events)
}
