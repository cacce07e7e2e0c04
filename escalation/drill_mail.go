package escalation

import (
	"crypto/rand"

	"github.com/hookgov/hookgov/internal/notify"
)

// DrillMail shows that mail arrives at an address. by is who asked for it.
func DrillMail(address, by string) notify.Notification {
	return notify.Notification{
		Kind: notify.SendMail, To: notify.Destination{Medium: notify.Mail, Address: address}, Key: "drill-" + rand.Text(),
		Message: notify.Message{
			Title:      "[DRILL] A test of the mail about webhooks",
			Paragraphs: []string{"This is a test, which " + inert(by) + " asked for. Nothing is wrong, and there is nothing to do."},
		},
	}
}
