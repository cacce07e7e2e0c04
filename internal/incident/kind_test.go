package incident_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/hookgov/hookgov/internal/incident"
)

func TestEachKindKeepsItsStoredSpelling(t *testing.T) {
	type spelling struct {
		Endpoint string `json:"endpoint"`
		Storm    int    `json:"storm"`
	}
	for _, c := range []struct {
		incident            *incident.Incident
		kind                incident.Kind
		stored              spelling
		speaks, hasEndpoint bool
	}{
		{open(serious), incident.KindAlone, spelling{"a", 0}, true, true},
		{newMember(), incident.KindMember, spelling{"b", 9}, false, true},
		{newCustomer(), incident.KindDigest, spelling{"b", -1}, false, true},
		{stormOf(), incident.KindStorm, spelling{"storm:9", 0}, true, false},
		{newDrill(), incident.KindDrill, spelling{"drill:3", 0}, true, false},
	} {
		text, err := json.Marshal(c.incident)
		require.NoError(t, err)
		var stored spelling
		require.NoError(t, json.Unmarshal(text, &stored))
		assert.Equal(t, c.stored, stored)
		assert.EqualValues(t, c.stored.Storm, c.incident.StoredStorm())

		var read incident.Incident
		require.NoError(t, json.Unmarshal(text, &read))
		assert.Equal(t, c.kind, read.Kind, c.stored)
		assert.Equal(t, c.incident.Storm, read.Storm, c.stored)
		assert.Equal(t, c.speaks, read.Speaks(), c.stored)
		assert.Equal(t, c.hasEndpoint, read.HasEndpoint(), c.stored)

		again, err := json.Marshal(&read)
		require.NoError(t, err)
		assert.JSONEq(t, string(text), string(again))
	}
}

func TestAnEndpointNamedLikeAStormIsNotOne(t *testing.T) {
	var read incident.Incident
	require.NoError(t, json.Unmarshal([]byte(`{"endpoint": "storm.7"}`), &read))
	assert.Equal(t, incident.KindAlone, read.Kind)
}
