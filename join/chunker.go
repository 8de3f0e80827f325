package join

import "unsafe"

// chunker cuts a linked span into direct ones. Written elements stay where they
// are, so a chunk ends where they stop being consecutive. Read-only elements
// that are not consecutive are copied into buffers.
type chunker struct {
	source  *span
	done    int
	chunk   span
	buffers [maxElements]unsafe.Pointer
	dirty   bool // some buffer holds pointers
}

func (c *chunker) start(source *span) { c.source, c.done = source, 0 }

func (c *chunker) more() bool { return c.source != nil && c.done < len(c.source.ids) }

func (c *chunker) next(q *query) *span {
	width := len(q.elements)
	links := c.source.links[c.done*width:]
	n := min(len(c.source.ids)-c.done, batchRows)
	for k, e := range q.elements {
		n = c.fitting(e, links[k:], width, n)
	}

	s := &c.chunk
	s.cut(c.source, c.done, c.done+n, width)
	s.straighten(links, q.elements)
	for k, e := range q.elements {
		if !e.written && links[k] != nil && consecutive(links[k:], width, n, e.Size) < n {
			s.at[k] = c.gather(k, e, links[k:], width, n)
		}
	}
	c.done += n
	if c.done == len(c.source.ids) {
		c.source = nil // its memory is about to hold the next span
	}
	return s
}

// fitting returns how many of an element's next n values can share a chunk.
func (c *chunker) fitting(e element, links []unsafe.Pointer, width, n int) int {
	if e.written && links[0] != nil {
		return consecutive(links, width, n, e.Size)
	}
	for i := 1; e.optional && i < n; i++ {
		if (links[i*width] == nil) != (links[0] == nil) {
			return i
		}
	}
	return n
}

func consecutive(links []unsafe.Pointer, width, n int, size uintptr) int {
	for i := 1; i < n; i++ {
		if uintptr(links[i*width]) != uintptr(links[0])+uintptr(i)*size {
			return i
		}
	}
	return n
}

func (c *chunker) gather(k int, e element, links []unsafe.Pointer, width, n int) unsafe.Pointer {
	if c.buffers[k] == nil {
		c.buffers[k] = e.Allocate(batchRows)
	}
	c.dirty = c.dirty || e.HasPointers()
	for i := range n {
		e.Copy(unsafe.Add(c.buffers[k], uintptr(i)*e.Size), links[i*width])
	}
	return c.buffers[k]
}

// release ends a loop, so that the buffers keep nothing alive.
func (c *chunker) release(q *query) {
	c.source = nil
	if !c.dirty {
		return
	}
	c.dirty = false
	for k, e := range q.elements {
		if c.buffers[k] != nil {
			e.Release(c.buffers[k], batchRows)
		}
	}
}
