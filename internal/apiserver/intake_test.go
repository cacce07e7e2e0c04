package apiserver

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/budget"
)

func TestARequestsSizeIsKnownBeforeItIsRead(t *testing.T) {
	long := strings.Repeat("x", 2*smallRequest)
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	_, err := io.WriteString(packer, long)
	require.NoError(t, errors.Join(err, packer.Close()))
	for _, c := range []struct {
		kind, encoding, body string
		stated               bool
		want                 int
	}{
		{"application/json", "", long, true, len(long)},
		{"application/json", "gzip", packed.String(), true, len(long)},
		{"application/json", "gzip", long, true, unknownSize},
		{"application/grpc", "", string(binary.BigEndian.AppendUint32([]byte{1}, uint32(packed.Len()))) + packed.String(), false, len(long)},
		{"application/json", "", "{}", false, 2},
		{"application/json", "", long, false, unknownSize},
		{"application/grpc", "", "\x00\x00\x10\x00\x00rest", false, 1 << 20},
		{"application/grpc+proto", "", "\x01\x00\x10\x00\x00rest", false, unknownSize},
		{"application/connect+json", "", "\x00\xff\xff\xff\xff", false, maxRequestBytes},
		{"application/grpc", "", "\x00", false, 0},
	} {
		request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", strings.NewReader(c.body))
		request.Header.Set("Content-Type", c.kind)
		if request.Header.Set("Content-Encoding", c.encoding); !c.stated {
			request.ContentLength = -1
		}
		assert.Equal(t, c.want, decodedSize(request), "%+.40v", c)
		body, err := io.ReadAll(request.Body)
		require.NoError(t, err)
		assert.Equal(t, c.body, string(body))
	}
}

func TestLargeRequestsWaitForRoomAndSmallOnesPass(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &server{intake: budget.New(intakeStep)}
		handler := s.meter(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/slow" {
				time.Sleep(intakePatience + 5*time.Second)
			}
		}))
		call := func(path string, size int) (status int, took time.Duration) {
			ctx, began, response := context.WithValue(t.Context(), callerKey{}, admitted{}), time.Now(), httptest.NewRecorder()
			request := httptest.NewRequestWithContext(ctx, http.MethodPost, path, bytes.NewReader(make([]byte, size)))
			request.Header.Set("Content-Type", "application/json")
			handler.ServeHTTP(response, request)
			return response.Code, time.Since(began)
		}
		go call("/slow", maxRequestBytes)
		synctest.Wait()
		for _, c := range []struct {
			size, status int
			took         time.Duration
		}{{100, 200, 0}, {middlingRequest, 200, 0}, {1 << 20, 429, intakePatience}, {1 << 20, 200, 5 * time.Second}} {
			status, took := call("/", c.size)
			assert.Equal(t, c.status, status, c.size)
			assert.Equal(t, c.took, took, c.size)
		}
	})
}

func TestRefusedJSONSaysWhatToWrite(t *testing.T) {
	for body, want := range map[string]string{
		`{"events": [{"payload": "1"}, {"payload": {"id": 7}}]}`: `write payload as JSON text inside a string, such as "{\"id\": 7}"`,
		`{"events": [{"priority": "high"}]}`:                     "write priority as one of PRIORITY_CRITICAL, PRIORITY_HIGH, PRIORITY_NORMAL, PRIORITY_LOW",
		`{"events": [{"wait": "yes"}]}`:                          "write wait as true or false",
		`{"events": [{"data": 1}]}`:                              "use only the fields event, payload, priority,",
		`{"events": {}}`:                                         "write events as a list, each item being an object",
	} {
		assert.ErrorContains(t, jsonCodec("json").Unmarshal([]byte(body), new(v1.SendBatchRequest)), want)
	}
	assert.ErrorContains(t, jsonCodec("json").Unmarshal([]byte(`{"duration": "30m"}`), new(v1.SnoozeIncidentRequest)), `seconds in a string, such as "1800s"`)
	assert.ErrorContains(t, jsonCodec("json").Unmarshal([]byte(`{"filter": {"status": "failed"}}`), new(v1.ListDeliveriesRequest)), "DELIVERY_STATUS_FAILED")
}
