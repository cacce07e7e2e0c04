package notify_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/notify"
)

func TestPrinterKeepsThreadsAndEscapesText(t *testing.T) {
	var out strings.Builder
	printer := &notify.Printer{Out: &out}
	alert, err := printer.Print("Slack", notify.Notification{To: notify.Destination{Channel: "#alerts"}, Key: "1", Message: notify.Message{
		Title: "Down\x1b[2J", Fields: []notify.Field{{Label: "Hit", Value: "3"}},
	}})
	require.NoError(t, err)
	_, err = printer.Print("Slack", notify.Notification{Thread: alert, Message: notify.Message{Incident: 7, Paragraphs: []string{"one\n[two]"}}})
	require.NoError(t, err)
	_, err = printer.Print("PagerDuty", notify.Notification{Kind: notify.ResolvePage, To: notify.Destination{Audience: notify.Lead}, Message: notify.Message{Incident: 7}})
	require.NoError(t, err)
	require.Equal(t, `[Slack #alerts] Down\x1b[2J
    Hit: 3
[Slack #alerts, in the thread] Incident 7
    one
    [two]
[PagerDuty lead] Incident 7: page resolved
`, out.String())
}
