package deltafile

import "github.com/orrery/orrery/internal/bitpack"

// writeNumbers writes the chosen rows of a field: for each column, a list of those
// that have a baseline and one of the others.
func (p *Packer) writeNumbers(c *Component, f *Field) {
	b := &p.batch
	if b.slab != f.Slab {
		p.now = resized(p.now, b.rows*c.Width(f.Slab))
		b.gather(c.Table, f.Slab, p.now)
	}
	for i := range f.Numbers {
		l := list{b.column(f, i), c, b.relative, f.plainBits()}
		switch {
		case len(l.rows) == 0:
		case b.moving:
			p.check = p.writeList(&l, fromMotion, fromBaseline, fromZero)
		default:
			p.check = p.writeList(&l, fromBaseline, fromZero)
		}
		if len(b.fresh) > 0 {
			l.rows = b.fresh
			p.writeList(&l, fromZero, fromLastRow)
		}
	}
}

// list is the numbers that some rows have in a column.
type list struct {
	column
	component *Component
	rows      []uint16
	plainBits int // what one takes in format 1
}

// writeList writes a list by the predictor that does best on a sample. If the sample
// misled, the list still takes little more than in format 1. It returns the delta's
// check with the numbers added.
func (p *Packer) writeList(l *list, predictors ...predictor) check {
	best, style := p.choosePredictor(l, predictors)
	start, before := p.w.Position(), p.w.Len()
	sum := p.writeBy(l, best, style)
	end := p.w.Len()
	if best == fromZero || end-before <= int64(l.plainBits*len(l.rows)+16) {
		return sum
	}
	p.w.Rewind(start)
	p.writeBy(l, fromZero, p.styleBy(l, fromZero))
	if p.w.Len() > end { // the numbers of floats outside their grid exceed plainBits
		p.w.Rewind(start)
		p.writeBy(l, best, style)
	}
	return sum
}

func (p *Packer) choosePredictor(l *list, predictors []predictor) (best predictor, style bitpack.Style) {
	const goodEnough = 2 // bits for each number
	p.sampled = p.sampled[:0]
	for i, stride := len(l.rows)-1, bitpack.Stride(len(l.rows)); i >= 0; i -= stride {
		p.sampled = append(p.sampled, l.rows[i])
	}
	for i, candidate := range predictors {
		s := p.styleBy(l, candidate)
		if candidate == fromZero {
			s.Bits = min(s.Bits, l.plainBits*len(p.sampled))
		}
		if i == 0 || s.Bits < style.Bits {
			best, style = candidate, s
		}
		if style.Bits <= goodEnough*len(p.sampled) {
			break
		}
	}
	return best, style
}

// styleBy returns the style that suits the sampled rows under a predictor.
func (p *Packer) styleBy(l *list, by predictor) bitpack.Style {
	if by != fromLastRow {
		p.subtract(l, p.sampled, by)
		return bitpack.StyleFor(p.differences)
	}
	p.subtract(l, l.rows, by)
	p.sample = p.sample[:0]
	for i, stride := len(l.rows)-1, bitpack.Stride(len(l.rows)); i >= 0; i -= stride {
		p.sample = append(p.sample, p.differences[i])
	}
	return bitpack.StyleFor(p.sample)
}

func (p *Packer) writeBy(l *list, by predictor, style bitpack.Style) check {
	sum := p.subtract(l, l.rows, by)
	p.w.Bits(uint64(by), 2)
	p.w.List(p.differences, style)
	return sum
}

// subtract sets p.differences for some rows of a list.
func (p *Packer) subtract(l *list, rows []uint16, by predictor) check {
	p.differences = resized(p.differences, len(rows))
	sum := l.subtract(p.differences, rows, p.batch.predictions(l.component.Table, &p.clock, by, l.wide), p.check)
	if by == fromLastRow {
		last := uint64(0)
		for i, v := range p.differences {
			p.differences[i], last = v-last, v
		}
	}
	return sum
}
