package pgtest

import (
	"net"
	"sync/atomic"
	"testing"
	"time"
)

// Distant is a server as it seems from across a network, and counts the round trips to it.
type Distant struct {
	net.Listener
	delay      time.Duration
	roundTrips atomic.Int64
}

// NewDistant leads to a server on loopback until the test ends. Each answer comes later by the delay.
func NewDistant(tb testing.TB, address string, delay time.Duration) *Distant {
	tb.Helper()
	d := &Distant{Listener: listen(tb), delay: delay}
	go func() {
		for client, err := d.Accept(); err == nil; client, err = d.Accept() {
			server, err := new(net.Dialer).DialContext(tb.Context(), "tcp", address)
			if err != nil {
				_ = client.Close()
				continue
			}
			l := &link{Distant: d, client: client, server: server, underWay: make(chan packet, 1024)}
			l.answered.Store(true)
			go l.carryQuestions()
			go l.takeAnswers()
			go l.handOverAnswers()
		}
	}()
	return d
}

// RoundTrips counts the times that a client has spoken after its server had the last word.
func (d *Distant) RoundTrips() int64 { return d.roundTrips.Load() }

// link is one connection.
type link struct {
	*Distant
	client, server net.Conn
	underWay       chan packet
	answered       atomic.Bool
}

type packet struct {
	data     []byte
	arriveAt time.Time
}

const packetSize = 64 << 10

func (l *link) carryQuestions() {
	defer func() { _ = l.server.Close() }()
	buffer := make([]byte, packetSize)
	for {
		size, err := l.client.Read(buffer)
		if err != nil {
			return
		}
		if l.answered.Swap(false) {
			l.roundTrips.Add(1)
		}
		if _, err := l.server.Write(buffer[:size]); err != nil {
			return
		}
	}
}

func (l *link) takeAnswers() {
	defer close(l.underWay)
	buffer := make([]byte, packetSize)
	for {
		size, err := l.server.Read(buffer)
		if err != nil {
			return
		}
		l.underWay <- packet{append([]byte(nil), buffer[:size]...), time.Now().Add(l.delay)}
	}
}

func (l *link) handOverAnswers() {
	defer func() { _ = l.client.Close() }()
	for answer := range l.underWay {
		time.Sleep(time.Until(answer.arriveAt))
		l.answered.Store(true)
		_, _ = l.client.Write(answer.data) // a client that has gone ends the other direction, and so this one
	}
}
