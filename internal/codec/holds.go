package codec

// HasHandles reports whether [Copier.Remap] can find a handle in a value.
func (c *Copier) HasHandles() bool { return c.root.handles }
