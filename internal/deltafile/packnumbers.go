package deltafile

import "github.com/orrery/orrery/internal/bitpack"

// writeNumbers writes the chosen rows of a field: for each batch, for each column,
// a list of those that have a baseline and one of the others.
func (p *Packer) writeNumbers(c *Component, f *Field) {
	b := &p.batch
	for parts := p.chosen; len(parts) > 0; {
		parts = b.take(parts)
		for column := f.Column; column < f.Column+f.Numbers; column++ {
			b.gather(c.Table, column, &p.clock, true, b.moving)
			p.check.add(b.now...)
			switch {
			case b.moving:
				p.writeList(b.now, f.plainBits(), fromMotion, fromBaseline, fromZero)
			case b.relative > 0:
				p.writeList(b.now, f.plainBits(), fromBaseline, fromZero)
			}
			if b.fresh > 0 {
				p.writeList(b.unrelated, f.plainBits(), fromZero, fromLastRow)
			}
		}
	}
}

// writeList writes a list by the predictor that does best on a sample. If the
// sample misled, the list still takes little more than plainBits for each number.
func (p *Packer) writeList(list []uint64, plainBits int, predictors ...predictor) {
	const goodEnough = 2 // bits for each number
	var best predictor
	var style bitpack.Style
	for i, candidate := range predictors {
		s := p.styleBy(list, candidate)
		if candidate == fromZero {
			s.Bits = min(s.Bits, plainBits*len(p.sample))
		}
		if i == 0 || s.Bits < style.Bits {
			best, style = candidate, s
		}
		if style.Bits <= goodEnough*len(p.sample) {
			break
		}
	}
	start, before := p.w.Position(), p.w.Len()
	p.writeBy(list, best, style)
	end := p.w.Len()
	if best == fromZero || end-before <= int64(plainBits*len(list)+16) {
		return
	}
	p.w.Rewind(start)
	p.writeBy(list, fromZero, p.styleBy(list, fromZero))
	if p.w.Len() > end { // the numbers of floats outside their grid exceed plainBits
		p.w.Rewind(start)
		p.writeBy(list, best, style)
	}
}

// predictions returns what the last numbers of a list, as many, are differences from.
func (p *Packer) predictions(list []uint64, by predictor) []uint64 {
	switch by {
	case fromMotion:
		return p.batch.moved
	case fromBaseline:
		return p.batch.base
	case fromLastRow:
		return list[:len(list)-1]
	}
	return nil
}

func (p *Packer) styleBy(list []uint64, by predictor) bitpack.Style {
	predicted := p.predictions(list, by)
	unpredicted := len(list) - len(predicted)
	p.sample = p.sample[:0]
	for i, stride := len(list)-1, bitpack.Stride(len(list)); i >= 0; i -= stride {
		v := list[i]
		if i >= unpredicted {
			v -= predicted[i-unpredicted]
		}
		p.sample = append(p.sample, v)
	}
	return bitpack.StyleFor(p.sample)
}

func (p *Packer) writeBy(list []uint64, by predictor, style bitpack.Style) {
	p.w.Bits(uint64(by), 2)
	if predicted := p.predictions(list, by); len(predicted) > 0 {
		p.differences = resized(p.differences, len(list))
		p.differences[0] = list[0]
		unpredicted := len(list) - len(predicted)
		numbers, differences := list[unpredicted:][:len(predicted)], p.differences[unpredicted:][:len(predicted)]
		for i, v := range predicted {
			differences[i] = numbers[i] - v
		}
		list = p.differences
	}
	p.w.List(list, style)
}
