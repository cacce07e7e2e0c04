// Package chatfake has stand-ins for the incoming webhooks of Slack, Discord and Microsoft Teams. Each refuses what its
// service documents that it refuses, and reads a message as its clients would show it.
package chatfake

import (
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"slices"
	"sync"
	"unicode/utf16"
)

// Message is one as a reader sees it.
type Message struct {
	Lines []string
	// Live has each piece that is not shown as it was written: markup, a link or a mention.
	Live []string
}

// Service is one of the three.
type Service struct {
	// Read returns a body's message, or why it is refused.
	Read func(body []byte) (Message, error)
	// taken is the status of its answer to one that it takes.
	taken int
}

// Services has them by the names of their transforms.
var Services = map[string]Service{
	"slack":   {readSlack, http.StatusOK},
	"discord": {readDiscord, http.StatusNoContent},
	"teams":   {readTeams, http.StatusAccepted},
}

// Channel is a webhook of a service's.
type Channel struct {
	Service
	mutex    sync.Mutex
	messages []Message
}

func (c *Channel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	message, err := c.receive(r)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.messages = append(c.messages, message)
	w.WriteHeader(c.taken)
}

func (c *Channel) receive(r *http.Request) (Message, error) {
	media, _, err := mime.ParseMediaType(r.Header.Get("Content-Type"))
	if err != nil || media != "application/json" || r.Method != http.MethodPost {
		return Message{}, errors.New("not a POST of JSON")
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return Message{}, err
	}
	return c.Read(body)
}

// Messages returns those that it has taken.
func (c *Channel) Messages() []Message {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return slices.Clone(c.messages)
}

// length counts as JavaScript does, which is the stricter way.
func length(text string) int { return len(utf16.Encode([]rune(text))) }

func checkLength(name, text string, least, most int) error {
	if n := length(text); n < least || n > most {
		return fmt.Errorf("%s has %d characters, not %d to %d", name, n, least, most)
	}
	return nil
}
