package sim

import (
	"slices"
	"time"

	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/test/promises"
)

// mishaps are what waits for a worker's transaction. Each counts down with those that the clock drives.
type mishaps struct {
	crashBefore, crashAfter, loseAnswer countdown
	// downtime is that of the next crash.
	downtime time.Duration
	// midway is a step that is taken between two of them.
	midway   func()
	midwayIn countdown
	// standing is the worker that stands still, if one does.
	standing *process
}

// countdown is zero when nothing is coming.
type countdown int

func (c *countdown) ends() bool {
	if *c == 0 {
		return false
	}
	*c--
	return *c == 0
}

func (p *process) reach() error {
	switch {
	case p.dead:
		return errDead
	case p.cutOff:
		return errFault
	}
	return nil
}

func (p *process) exposed() bool { return p.working && p.driving && p.standing == nil }

func (p *process) begin() error {
	if err := p.reach(); err != nil || !p.exposed() {
		return err
	}
	switch {
	case p.crashBefore.ends():
		p.crash(p.downtime)
	case p.midwayIn.ends():
		p.standStillFor(p.takeMidway())
	case p.scenario.rivals && p.chance.IntN(8) == 0:
		p.meetRival()
	}
	return p.reach()
}

func (p *process) committed(changed bool) error {
	if changed {
		p.noteChange()
	}
	switch {
	case !changed, !p.exposed():
	case p.crashAfter.ends():
		p.crash(p.downtime)
	case p.loseAnswer.ends():
		p.noteFault("a commit's answer is lost", 0, true)
		return errFault
	}
	return p.reach()
}

func (w *world) takeMidway() func() {
	midway := w.midway
	w.midway = nil
	w.midwayIn = 0
	return midway
}

func (p *process) standStillFor(meanwhile func()) {
	p.standing = p
	p.standStill(meanwhile)
	p.standing = nil
}

// meetRival has another worker prune, or take a step of some loop, between this one's reading and its writing.
func (p *process) meetRival() {
	others := slices.DeleteFunc(p.fitWorkers(), func(other *process) bool { return other == p })
	switch {
	case len(others) == 0:
	case p.chance.IntN(20) == 0:
		p.standStillFor(func() { p.expectNoError("prune", others[0].prune()) })
	default:
		loop := pick(p.chance, p.polls).loop
		p.standStillFor(func() { others[0].step(loop) })
	}
}

func (w *world) noteFault(what string, length time.Duration, interrupts bool) {
	now := time.Now()
	w.record.Faults = append(w.record.Faults, promises.Fault{Span: promises.Span{From: now, To: now.Add(length)}, What: what, Interrupts: interrupts})
	w.faultsEnd = slices.MaxFunc([]time.Time{w.faultsEnd, now.Add(length)}, time.Time.Compare)
	w.after(length+tick, "relief", w.relieve)
}

// relieve sets going all that a fault may have held up.
func (w *world) relieve() {
	rouseAll(&w.temporal.stalled)
	w.pollAll()
	w.after(20*time.Second, "rescue", w.pollAll) // when the sweep has given up on any workflow that is late
}

func (p *process) crash(downtime time.Duration) {
	p.dead = true
	p.noteFault("a worker crashes", downtime, true)
	p.after(0, "burial", p.bury)
	p.after(downtime, "restart", func() { p.workers[slices.Index(p.workers, p)] = p.startWorker() })
}

// fitWorkers are those that could take a step now.
func (w *world) fitWorkers() []*process {
	return slices.DeleteFunc(slices.Clone(w.workers), func(p *process) bool { return p.reach() != nil || p == w.standing })
}

var faults = []*operation{
	{name: "a worker crashes", weight: 3, busy: true, do: func(d *doing) {
		d.downtime = d.lengthOf(3*time.Second, 3*time.Second, time.Minute, 20*time.Minute, 4*day)
		*pick(d.dice, []*countdown{&d.crashBefore, &d.crashAfter}) = d.soon()
	}},
	{name: "a commit's answer is lost", weight: 3, busy: true, do: func(d *doing) { d.loseAnswer = d.soon() }},
	{name: "a worker is cut off from the store", weight: 1, busy: true, do: func(d *doing) {
		if fit := d.fitWorkers(); len(fit) > 0 {
			victim, length := pick(d.dice, fit), d.lengthOf(3*time.Second, 20*time.Second)
			victim.cutOff = true
			d.noteFault(d.operation.name, length, true)
			d.after(length, "reconnection", func() { victim.cutOff = false })
		}
	}},
	{name: "Temporal loses its workflows", weight: 1, do: func(d *doing) {
		d.noteFault(d.operation.name, 0, false)
		for _, id := range d.temporal.runningIDs() {
			if d.dice.IntN(3) > 0 {
				d.temporal.lose(id)
			}
		}
	}},
	{name: "Temporal is down", weight: 1, busy: true, do: func(d *doing) {
		if length := d.lengthOf(10*time.Second, 2*time.Minute, 20*time.Minute); !d.temporal.down {
			d.temporal.down = true
			d.temporal.downSince = time.Now()
			d.noteFault(d.operation.name, length, false)
			d.after(length, "Temporal", func() { d.temporal.down = false })
		}
	}},
	{name: "a notifier is down", weight: 1, do: func(d *doing) {
		medium, length := pick(d.dice, media), d.lengthOf(time.Minute, 20*time.Minute)
		if medium == notify.Mail && d.dice.IntN(2) == 0 { // whose tries, unlike the others', grow few
			length = d.lengthOf(5 * time.Hour)
		}
		d.takeDown(medium, outage{afterEffect: d.dice.IntN(2) == 0}, length)
	}},
}

func (w *world) takeDown(medium notify.Medium, how outage, length time.Duration) {
	how.until = time.Now().Add(length)
	w.outages[medium] = how
	w.noteFault("the "+string(medium)+" is down", length+min(length/2, 15*time.Minute), false) // until a letter's next try
}

func (d *doing) soon() countdown { return countdown(1 + d.dice.IntN(8)) }
