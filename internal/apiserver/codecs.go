package apiserver

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"connectrpc.com/connect"
	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/dynamicpb"

	"github.com/hookgov/hookgov/internal/protoadvice"
	"github.com/hookgov/hookgov/internal/webhook"
)

// strictCodecs replaces connect's, which would take "priority":"URGENT" for normal.
func strictCodecs() connect.Option {
	return connect.WithOptions(
		connect.WithCodec(binaryCodec{}),
		connect.WithCodec(jsonCodec("json")),
		connect.WithCodec(jsonCodec("json; charset=utf-8")),
	)
}

type binaryCodec struct{}

func (binaryCodec) Name() string { return "proto" }

func (binaryCodec) Marshal(message any) ([]byte, error) {
	return proto.Marshal(message.(proto.Message))
}

func (binaryCodec) Unmarshal(data []byte, message any) error {
	if err := refuseHugeBatch(data, message, countFields); err != nil {
		return err
	}
	target := message.(proto.Message)
	err := proto.Unmarshal(data, target)
	if err == nil {
		return nil
	}
	// Only the slow parser names the field that is not UTF-8.
	if named := proto.Unmarshal(data, dynamicpb.NewMessage(target.ProtoReflect().Descriptor())); named != nil {
		err = named
	}
	return tidy(err)
}

// jsonCodec is its own name, since connect counts the charset as part of that.
type jsonCodec string

func (c jsonCodec) Name() string { return string(c) }

func (jsonCodec) Marshal(message any) ([]byte, error) {
	return marshalJSON(message.(proto.Message), false)
}

func marshalJSON(message proto.Message, snakeCase bool) ([]byte, error) {
	spaced, err := protojson.MarshalOptions{EmitDefaultValues: true, UseProtoNames: snakeCase}.Marshal(message)
	if err != nil {
		return nil, err
	}
	// protojson varies its white space from build to build, which would trip up a grep.
	var compact bytes.Buffer
	err = json.Compact(&compact, spaced)
	return append(compact.Bytes(), '\n'), err
}

func (jsonCodec) Unmarshal(data []byte, message any) error {
	if len(data) == 0 {
		return errors.New("the body is empty; send a JSON object, such as {}")
	}
	if err := refuseHugeBatch(data, message, countInnerObjects); err != nil {
		return err
	}
	err := protojson.Unmarshal(data, message.(proto.Message))
	if err == nil {
		return nil
	}
	if advice := protoadvice.On(data, message.(proto.Message).ProtoReflect().Descriptor()); advice != "" {
		err = fmt.Errorf("%s; %s", webhook.Shorten(err.Error(), maxMessageLength/2), advice)
	}
	return tidy(err)
}

// tidy drops the protobuf library's prefix, and bounds the input that it quotes.
func tidy(err error) error {
	message := strings.TrimSpace(strings.TrimPrefix(err.Error(), "proto:"))
	return errors.New(webhook.Shorten(strings.ToValidUTF8(message, "?"), maxMessageLength))
}
