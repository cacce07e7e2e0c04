package sim

import (
	"cmp"
	"slices"
	"sync"
	"testing/synctest"
	"time"
)

// tick parts one appointment from the next, as no two things happen at once on a real clock.
const tick = 100 * time.Microsecond

// clock keeps appointments one at a time, and lets all that each sets off come to rest before the next.
type clock struct {
	mutex  sync.Mutex
	agenda []appointment
	made   int
	// changed wakes the clock when one of the product's own timers has led to a new appointment.
	changed chan struct{}
	// over is closed when the run is, and ends every wait.
	over chan struct{}

	// driving is false while only the product's own timers move it. Those may fire together, in any order.
	driving bool
	kept    int
	// interlude, if set, is to run while a goroutine stands still, with no time passing.
	interlude func()
}

// appointment has a name so that those which goroutines make side by side still have one order.
type appointment struct {
	at     time.Time
	name   string
	number int
	keep   func()
}

func newClock() *clock { return &clock{changed: make(chan struct{}, 1), over: make(chan struct{})} }

// at has keep called at a time, or before all else if that is zero. keep must not wait.
func (c *clock) at(at time.Time, name string, keep func()) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.made++
	made := appointment{at, name, c.made, keep}
	place, _ := slices.BinarySearchFunc(c.agenda, made, func(a, b appointment) int {
		return cmp.Or(a.at.Compare(b.at), cmp.Compare(a.name, b.name), cmp.Compare(a.number, b.number))
	})
	c.agenda = slices.Insert(c.agenda, place, made)
	select {
	case c.changed <- struct{}{}:
	default:
	}
}

func (c *clock) after(wait time.Duration, name string, keep func()) {
	c.at(time.Now().Add(wait), name, keep)
}

// spawn is after, for work that may wait.
func (c *clock) spawn(wait time.Duration, name string, work func()) {
	c.after(wait, name, func() { go work() })
}

// pause holds a goroutine for a while, and then until it is the only one that moves.
func (c *clock) pause(length time.Duration, name string) {
	resume := make(chan struct{})
	c.after(length, name, func() { close(resume) })
	c.awaitWord(resume)
}

func (c *clock) awaitWord(word <-chan struct{}) {
	select {
	case <-word:
	case <-c.over:
	}
}

// standStill holds a goroutine while other work runs as far as it can.
func (c *clock) standStill(meanwhile func()) {
	resume := make(chan struct{})
	c.interlude = func() {
		go meanwhile()
		synctest.Wait()
		close(resume)
	}
	<-resume
}

// mostAppointments is far more than any run needs, unless something goes round and round.
const mostAppointments = 3_000_000

func (c *clock) spinning() bool { return c.kept >= mostAppointments }

// runUntil keeps the appointments up to a time.
func (c *clock) runUntil(end time.Time) {
	for !c.spinning() {
		synctest.Wait()
		next, due := c.takeDue(end)
		if due {
			c.keep(next)
			continue
		}
		if !time.Now().Before(end) {
			return
		}
		timer := time.NewTimer(time.Until(next.at))
		select {
		case <-timer.C:
		case <-c.changed:
			timer.Stop()
		}
	}
}

// takeDue returns the next that is due or else, as one that is not, the time until which none is.
func (c *clock) takeDue(end time.Time) (next appointment, due bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	select {
	case <-c.changed:
	default:
	}
	if len(c.agenda) == 0 || c.agenda[0].at.After(end) {
		return appointment{at: end}, false
	}
	next = c.agenda[0]
	if next.at.After(time.Now()) {
		return next, false
	}
	c.agenda = slices.Delete(c.agenda, 0, 1)
	return next, true
}

func (c *clock) keep(next appointment) {
	c.kept++
	c.driving = true
	next.keep()
	synctest.Wait()
	for c.interlude != nil {
		interlude := c.interlude
		c.interlude = nil
		interlude()
		synctest.Wait()
	}
	c.driving = false
	time.Sleep(tick)
}
