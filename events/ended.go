package events

func (f *frames[T]) Ended() int { return int(f.thisFrame - f.lastFrame) }
