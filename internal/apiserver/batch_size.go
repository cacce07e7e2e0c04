package apiserver

import (
	"google.golang.org/protobuf/encoding/protowire"

	v1 "github.com/hookgov/hookgov/api/hookgov/v1"
	"github.com/hookgov/hookgov/internal/webhook"
)

// maxDecodedEvents is where a batch is refused unparsed. An empty event is two
// bytes on the wire and over a hundred in memory, so one request could take a gigabyte.
const maxDecodedEvents = 10 * webhook.MaxBatchEvents

func checkBatchSize(events int) error {
	if events == 0 || events > webhook.MaxBatchEvents {
		return webhook.Reject(webhook.Invalid, "events", "has %d events; send 1 to %d in a batch", events, webhook.MaxBatchEvents)
	}
	return nil
}

// refuseHugeBatch looks at a message that is yet to be decoded.
func refuseHugeBatch(data []byte, message any, count func([]byte) int) error {
	switch message.(type) {
	case *v1.SendBatchRequest:
		if events := count(data); events > maxDecodedEvents {
			return checkBatchSize(events)
		}
	case *v1.ImportEndpointsRequest:
		if parts := count(data); parts > 10*webhook.MaxImportedEndpoints { // in JSON, each is several objects
			return checkImportSize(parts)
		}
	}
	return nil
}

func countFields(data []byte) (fields int) {
	for ; len(data) > 0; fields++ {
		_, _, length := protowire.ConsumeField(data)
		if length < 0 {
			break
		}
		data = data[length:]
	}
	return fields
}

func countInnerObjects(data []byte) int {
	objects, inString := 0, false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '"':
			inString = !inString
		case c == '\\':
			i++
		case c == '{' && !inString:
			objects++
		}
	}
	return objects - 1
}
