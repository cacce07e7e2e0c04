package apiserver

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"mime"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"connectrpc.com/connect"
	"connectrpc.com/vanguard"
	"github.com/iancoleman/strcase"
	"google.golang.org/genproto/googleapis/rpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/hookgov/hookgov/internal/cloudevent"
	"github.com/hookgov/hookgov/internal/webhook"
)

// transcode serves the routes that the .proto files give the calls. Each service still has its own guard.
func (s *server) transcode(services []*vanguard.Service) http.Handler {
	transcoder, err := vanguard.NewTranscoder(services,
		vanguard.WithCodec(func(vanguard.TypeResolver) vanguard.Codec { return restCodec{} }),
		vanguard.WithDefaultServiceOptions(vanguard.WithTargetProtocols(vanguard.ProtocolConnect), vanguard.WithTargetCodecs(vanguard.CodecProto),
			vanguard.WithNoTargetCompression()),
		vanguard.WithUnknownHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			s.refuse(w, r, webhook.Reject(webhook.NotFound, "", "there is no such route; see %s", openAPIPath))
		})))
	if err != nil {
		panic(err) // a malformed route, which no input can cause
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Set("Content-Type", "application/json") // the one spelling that it takes
		if r.Method == http.MethodPatch {
			if err := maskFromBody(r); err != nil {
				s.refuse(w, r, unreadable(err))
				return
			}
		}
		reply := &restReply{ResponseWriter: w}
		transcoder.ServeHTTP(reply, r.WithContext(context.WithValue(r.Context(), restReplyKey{}, reply)))
		_, _ = reply.Write(nil) // for an answer with no body
	})
}

// maskFromBody has a PATCH with no mask change the fields that its body names, to false or zero too.
func maskFromBody(r *http.Request) error {
	body, err := io.ReadAll(r.Body)
	var named map[string]json.RawMessage
	_ = json.Unmarshal(body, &named) // the transcoder says what is wrong with it
	query := r.URL.Query()
	if mask := cmp.Or(query.Get("update_mask"), query.Get("updateMask"), strings.Join(slices.Sorted(maps.Keys(named)), ",")); mask != "" {
		query.Del("updateMask")
		query.Set("update_mask", strings.Join(convertAll(strings.Split(mask, ","), strcase.ToLowerCamel), ","))
	}
	r.URL.RawQuery, r.Body = query.Encode(), io.NopCloser(bytes.NewReader(body))
	return err
}

// onceTranscoded stops a call whose request the transcoder has refused. It would go on
// with an empty one, and so a malformed rollback, say, would be refused and also made.
func (s *server) onceTranscoded(service http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		message, err := io.ReadAll(r.Body)
		switch {
		case r.Context().Value(restReplyKey{}).(*restReply).status != 0:
		case err != nil:
			s.refuse(w, r, unreadable(err))
		default:
			r.Body = io.NopCloser(bytes.NewReader(message))
			service.ServeHTTP(w, r)
		}
	})
}

func unreadable(err error) error {
	if tooLong, is := errors.AsType[*http.MaxBytesError](err); is {
		return webhook.Reject(webhook.TooLarge, "body", "is over the limit of %d MiB; send less at once", tooLong.Limit>>20)
	}
	return webhook.Reject(webhook.Invalid, "body", "broke off; send it again")
}

// guardREST admits a caller and finds room before any of the body is read, and then hands it on unpacked.
func (s *server) guardREST(admits rule, next http.Handler) http.Handler {
	unpack := s.meter(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if encoding := r.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
			unpacked, err := gzip.NewReader(r.Body)
			if encoding != "gzip" || err != nil {
				s.refuse(w, r, webhook.Reject(webhook.Invalid, "Content-Encoding", "is not gzip, or the body is not; send it in gzip, or as it is"))
				return
			}
			r.Body, r.ContentLength = unpacked, -1
			r.Header.Del("Content-Encoding")
		}
		r.Body = http.MaxBytesReader(w, r.Body, maxRequestBytes)
		next.ServeHTTP(w, r)
	}))
	return s.guard(admits, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		// curl and fetch call JSON a form or plain text, unless they are told otherwise.
		switch kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); {
		case strings.HasPrefix(kind, "application/grpc"), strings.HasPrefix(kind, "application/connect"):
		case cloudevent.ModeOf(r.Header) != cloudevent.None: // whose data may be of any type
			unpack.ServeHTTP(w, r)
			return
		case r.Header.Get("Content-Type") == "", strings.HasSuffix(kind, "json"), kind == "application/x-www-form-urlencoded", kind == "text/plain":
			unpack.ServeHTTP(w, r)
			return
		}
		s.refuse(w, r, webhook.Reject(webhook.Invalid, "Content-Type", "is not that of JSON; send application/json"))
	}))
}

var badParameter = regexp.MustCompile(`^invalid parameter "([\w.]+)"`)

// restCodec is as strict as jsonCodec, and writes fields as the .proto files spell them.
type restCodec struct{ vanguard.JSONCodec }

func (restCodec) MarshalAppend(base []byte, message proto.Message) ([]byte, error) {
	failure, failed := message.(*status.Status)
	if !failed {
		text, err := marshalJSON(message, true)
		return append(base, text...), err
	}
	code := connect.Code(failure.GetCode())
	if code == connect.CodeUnknown { // as the transcoder calls a request that it cannot read, and no handler does
		code, failure.Message = connect.CodeInvalidArgument, webhook.Shorten(failure.GetMessage(), maxMessageLength)+"; see "+openAPIPath
	}
	if parameter := badParameter.FindStringSubmatch(failure.GetMessage()); parameter != nil { // whose own words give no mend
		failure.Message = parameter[1] + ": cannot be read; write it as " + openAPIPath + " says: times as 2026-01-02T15:04:05Z, and enums as DELIVERY_STATUS_FAILED"
	}
	text, err := json.Marshal(map[string]string{"code": code.String(), "message": failure.GetMessage()})
	return append(base, text...), err
}

func (restCodec) Unmarshal(data []byte, message proto.Message) error {
	if err := jsonCodec("json").Unmarshal(data, message); err != nil {
		return connect.NewError(connect.CodeInvalidArgument, err)
	}
	return nil
}

type restReplyKey struct{}

// restReply notes that the transcoder has answered, and turns into a 400 the 500 that it gives an unknown parameter.
type restReply struct {
	http.ResponseWriter
	status int
	begun  bool
}

func (r *restReply) WriteHeader(status int) { r.status = status }

func (r *restReply) Write(body []byte) (int, error) {
	if r.status == http.StatusInternalServerError && bytes.HasPrefix(body, []byte(`{"code":"invalid_argument"`)) {
		r.status = http.StatusBadRequest
	}
	r.status = cmp.Or(r.status, http.StatusOK)
	if !r.begun {
		r.begun = true
		r.ResponseWriter.WriteHeader(r.status)
	}
	return r.ResponseWriter.Write(body)
}

// Flush is what the transcoder requires, though no route streams.
func (*restReply) Flush() {}
