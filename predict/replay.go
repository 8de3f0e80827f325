package predict

import "github.com/orrery/orrery/entity"

// replay plays the unconfirmed ticks again. If it fails, the next call starts over.
func (p *prediction) replay() error {
	p.unsound = true
	p.effects.abandon()
	p.despawnStrays()
	p.keep(func(t *tracked) bool {
		t.gone, t.history, t.first = 0, t.history[:0], p.confirmed
		if t.entity.IsLocal() {
			p.hide(t) // until its tick spawns it again
			return p.group.Alive(t.entity)
		}
		t.confirmed.restore(p.record, t.entity)
		t.history = append(t.history, t.confirmed)
		return t.acts && p.group.Alive(t.entity)
	})
	for tick := p.confirmed; tick < p.now && len(p.tracked) > 0; tick++ {
		p.stats.Replayed++
		if err := p.step(tick); err != nil {
			return err
		}
	}
	p.keep(func(t *tracked) bool {
		spawnedAgain := !t.entity.IsLocal() || len(t.history) > 0 || t.gone != 0
		if !spawnedAgain {
			p.withdraw(t)
		}
		return spawnedAgain
	})
	p.effects.flush()
	p.unsound = false
	return nil
}

// advance plays the ticks up to and with that one.
func (p *prediction) advance(last uint64) error {
	from, sound := p.now, !p.unsound
	p.now, p.unsound = last+1, true
	if !sound {
		return p.replay()
	}
	for tick := from; tick <= last && len(p.tracked) > 0; tick++ {
		if err := p.step(tick); err != nil {
			return err
		}
	}
	p.effects.flush()
	p.unsound = false
	return nil
}

func (p *prediction) step(tick uint64) error {
	p.playing = tick
	if err := p.play(tick, p.actors); err != nil {
		return err
	}
	for _, t := range p.tracked {
		earlier, there := t.at(tick)
		newborn := t.first == tick+1
		if t.acts && t.gone == 0 && (there || newborn) {
			t.history = append(t.history, p.captureAlive(t, earlier))
		}
	}
	return nil
}

func (p *prediction) captureAlive(t *tracked, earlier image) image {
	if !p.group.Alive(t.entity) { // the game has despawned a local one by itself
		return image{}
	}
	return capture(p.record, t.entity, earlier)
}

func (p *prediction) actors(yield func(entity.ID) bool) {
	for _, t := range p.tracked {
		if _, there := t.at(p.playing); there && t.acts && !yield(t.entity) {
			return
		}
	}
}

func (p *prediction) emit(e effect) { p.effects.emitted = append(p.effects.emitted, e) }
