package netsync

import "time"

// stallGap is a silence longer than a healthy client leaves between its acknowledgements.
const stallGap = 500 * time.Millisecond

// bucket limits a rate of events. While the server or the network stalls, a client's
// events pile up through no fault of its own, so the tokens of a silence are kept
// for a while over and above the usual burst.
type bucket struct {
	rate, tokens float64
	filled       time.Time
	patience     time.Duration // the longest stall that is made up for
	surplusUntil time.Time
}

func newBucket(rate int, patience time.Duration) *bucket {
	return &bucket{rate: float64(rate), tokens: float64(rate) + maxUnsent, filled: time.Now(), patience: patience}
}

// fill is called for each message.
func (b *bucket) fill() {
	now := time.Now()
	silence := now.Sub(b.filled)
	if silence >= stallGap {
		b.surplusUntil = now.Add(b.patience)
	}
	most := b.rate + maxUnsent
	if silence >= stallGap {
		most += b.rate * b.patience.Seconds()
	} else if now.Before(b.surplusUntil) {
		most = max(most, b.tokens)
	}
	b.tokens, b.filled = min(b.tokens+silence.Seconds()*b.rate, most, 1<<30), now
}

func (b *bucket) available() int { return int(b.tokens) }
func (b *bucket) take(n int)     { b.tokens -= float64(n) }
