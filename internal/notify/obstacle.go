package notify

// Obstacle is a failure to send mail that someone can still mend, so the mail waits.
type Obstacle struct {
	Cause, Mend string
	Blocks      Extent
	// Firm says that the server has refused, and will go on refusing until a person acts.
	Firm bool
}

func (o *Obstacle) Error() string { return o.Cause + "; " + o.Mend }

// Extent is how much mail an obstacle keeps back.
type Extent int

// The extents.
const (
	// AllMail is kept back by a server that is down, or that refuses our login or our sender.
	AllMail Extent = iota
	// OneMail was refused for a reason on our side. Others may still pass, as those to the server's own domain.
	OneMail
	// OneMailbox is full, or out of reach for now, which only its owner can mend.
	OneMailbox
)
