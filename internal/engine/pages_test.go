package engine_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/incident"
	"github.com/hookgov/hookgov/internal/notify"
	"github.com/hookgov/hookgov/internal/webhook"
)

// pagedOutage opens the circuit of a, and takes its incident to on-call's page.
func (w *world) pagedOutage() {
	w.deploy(endpoint("a"))
	w.settle(5, "a", 500)
	w.pass(5 * time.Minute)
	require.Equal(w, []string{"page oncall"}, w.pages("a"))
}

func (w *world) resolveInPagerDuty(id webhook.IncidentID, key string) error {
	return errOf(w.engine().Act(w.Context(), notify.Action{
		Incident: id, Verb: notify.Resolve, By: "On Call", Via: notify.ViaPagerDuty, Page: notify.OnCall, Key: key, At: w.now(),
	}))
}

func (w *world) hearOfPage(fate notify.PageFate, key string) {
	require.NoError(w, w.engine().HearOfPage(w.Context(), notify.PageNews{Incident: 1, Audience: notify.OnCall, Fate: fate, At: w.now(), Key: key}))
}

// refusePages is escalate with a PagerDuty that refuses some audiences. It returns who was tried.
func (w *world) refusePages(name string, refused ...notify.Audience) (tried []notify.Audience) {
	for view := w.view(name); len(view.Owed) > 0; view = w.view(name) {
		notice, _, err := w.engine().BeginNotice(w.Context(), view.Owed[0].ID)
		var sent incident.Sent
		if must(notice, err).Kind == notify.TriggerPage {
			if tried = append(tried, notice.Audience); slices.Contains(refused, notice.Audience) {
				sent.Unpaged = notice.Audience
			}
		}
		require.NoError(w, w.engine().FinishNotice(w.Context(), view.Owed[0].ID, sent))
	}
	return tried
}

// pageCases are about an outage whose page is closed or refused, and about who may press its buttons.
var pageCases = cases{
	"a resolve that is refused pages again, once": func(w *world) {
		w.pagedOutage()
		for range 2 {
			w.rejected(webhook.NotNow, w.resolveInPagerDuty(1, "the same event"))
		}
		require.Equal(w, []string{"page oncall"}, w.pages("a"))
	},
	"so does a storm's": func(w *world) {
		w.mildStorm(allAlike)
		w.settle(4, "e4", 404)
		w.pass(5 * time.Minute)
		require.Equal(w, []string{"page oncall"}, w.pages("storm:5"))
		w.rejected(webhook.NotNow, w.resolveInPagerDuty(5, "key"))
		require.Equal(w, []string{"page oncall"}, w.pages("storm:5"))
	},
	"a merge or an automatic acknowledgement ends nothing and pages nobody": func(w *world) {
		w.pagedOutage()
		w.hearOfPage(notify.PageMerged, "1")
		w.hearOfPage(notify.PageSilenced, "2")
		require.Empty(w, w.pages("a"))
		require.True(w, w.incident(1).Open())
		require.Empty(w, w.incident(1).Owner)
	},
	"a page that automation closes is sent again, and then to the next audience": func(w *world) {
		w.pagedOutage()
		w.hearOfPage(notify.PageClosed, "1")
		w.hearOfPage(notify.PageClosed, "1")
		require.Equal(w, []string{"page oncall"}, w.pages("a"))
		w.hearOfPage(notify.PageClosed, "2")
		require.Equal(w, []string{"page lead"}, w.pages("a"))
		w.hearOfPage(notify.PageClosed, "3")
		require.Empty(w, w.pages("a"))
	},
	"one that is closed in the quiet time is sent again only if the trouble returns": func(w *world) {
		w.deploy(endpoint("a"))
		w.settle(1, "a", 500)
		require.NoError(w, w.act(1, notify.Escalate))
		w.settle(1, "a", 200)
		w.escalate("a")
		w.hearOfPage(notify.PageClosed, "1")
		require.Empty(w, w.pages("a"))
		w.settle(1, "a", 500)
		require.Equal(w, []string{"page oncall"}, w.pages("a"))
	},
	"a storm's stand-in is stood down with the page that it stands for": func(w *world) {
		w.mildStorm(func(n int, e *webhook.Endpoint) { e.MaxTier = map[bool]webhook.Tier{true: 2, false: 1}[n == 4] })
		w.pass(5 * time.Minute)
		view := w.view("storm:5")
		require.NoError(w, w.engine().StartTier(w.Context(), 5, webhook.TierOnCall, view.NextTierAt))
		require.Equal(w, []notify.Audience{notify.OnCall, notify.Lead}, w.refusePages("storm:5", notify.OnCall))
		require.Empty(w, w.pages("storm:5"))
		w.recover("e4")
		require.Equal(w, []string{"resolve page oncall", "resolve page lead"}, w.pages("storm:5"))
	},
	"the late echo of our own resolve pages nobody, but a reopened page is watched": func(w *world) {
		w.deploy(endpoint("a"))
		w.settle(1, "a", 500)
		require.NoError(w, w.act(1, notify.Escalate))
		w.settle(1, "a", 200)
		w.pass(time.Minute)
		w.escalate("a")
		w.settle(1, "a", 500)
		require.Equal(w, []string{"page oncall"}, w.pages("a"))
		echo := notify.PageNews{Incident: 1, Audience: notify.OnCall, Fate: notify.PageClosed, At: w.now().Add(-time.Second), Key: "echo"}
		require.NoError(w, w.engine().HearOfPage(w.Context(), echo))
		require.Empty(w, w.pages("a"))
		w.hearOfPage(notify.PageClosed, "automation")
		require.Equal(w, []string{"page oncall"}, w.pages("a"))
	},
	"a refused page goes to the next audience": func(w *world) {
		all := []notify.Audience{notify.Infra, notify.OnCall, notify.Lead, notify.CTO}
		w.deploy(endpoint("a"), endpoint("b"), endpoint("c"))
		for n, name := range []string{"a", "b", "c"} {
			w.settle(1, name, 500)
			require.NoError(w, w.act(webhook.IncidentID(n+1), []notify.Verb{notify.Escalate, notify.Escalate, notify.HandOver}[n]))
		}
		require.Equal(w, all[1:3], w.refusePages("a", notify.OnCall))
		require.Equal(w, all[1:], w.refusePages("b", all...))
		require.Equal(w, all, w.refusePages("c", all...))

		require.NoError(w, w.act(1, notify.Resolve))
		require.Contains(w, w.pages("a"), "resolve page lead")
	},
	"but not a drill's": func(w *world) {
		drill := must(w.engine().StartDrill(w.Context(), operator, "", time.Minute, webhook.TierOnCall, false))
		require.NoError(w, w.act(drill.ID, notify.Escalate))
		require.Equal(w, []notify.Audience{notify.OnCall}, w.refusePages(drill.Endpoint, notify.OnCall))
	},
	"few processes listen to Slack at once, and a dead one's seat is taken": func(w *world) {
		seated := func() (holders []int64) {
			for holder := range int64(12) {
				if must(w.engine().TakeSeat(w.Context(), holder, 3)) {
					holders = append(holders, holder)
				}
			}
			return holders
		}
		require.Equal(w, []int64{0, 1, 2}, seated())
		require.NoError(w, w.engine().LeaveSeat(w.Context(), 1))
		require.True(w, must(w.engine().TakeSeat(w.Context(), 7, 3)))
		require.Equal(w, []int64{0, 2, 7}, seated())
		w.pass(time.Minute)
		require.True(w, must(w.engine().TakeSeat(w.Context(), 99, 3)))
	},
	"a storm of the longest names is listed whole, in replies that Slack takes": func(w *world) {
		endpoints := make([]webhook.Endpoint, 204)
		for n := range endpoints {
			endpoints[n] = endpoint(fmt.Sprintf("%0100d", n))
		}
		w.deploy(endpoints...)
		for _, e := range endpoints {
			w.settle(1, e.Name, 500)
		}
		var listed int
		for _, notice := range w.escalate("storm:5") {
			require.Less(w, len(notice.Text), 10_000)
			listed += strings.Count(notice.Text, strings.Repeat("0", 97))
		}
		require.Equal(w, 200, listed)
	},
}
