package filter

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"github.com/google/cel-go/interpreter"

	"github.com/hookgov/hookgov/internal/webhook"
)

// This file works out an expression that gives a value, as a transform's does, and writes that.

// Encoding is how a value is written.
type Encoding string

// The encodings.
const (
	JSON Encoding = "json"
	// Form takes a map. A null is left out, and a map or a list within it is written as JSON.
	Form Encoding = "form"
	// Text takes a string.
	Text Encoding = "text"
)

// MaxWrittenBytes bounds what is made of a payload. A form may spell each of its bytes with three.
func MaxWrittenBytes(payloadBytes int) int { return 64<<10 + 3*payloadBytes }

// CheckValue says what is wrong with an expression that is to be written in an encoding.
func CheckValue(expression string, as Encoding) error { return values.check(expression, wanted[as]) }

// Write gives the same bytes for the same event, always. Its error holds nothing of the payload.
func Write(expression string, as Encoding, event webhook.Outgoing) (written []byte, err error) {
	program, err := values.compile(expression)
	if err != nil {
		return nil, fmt.Errorf("it %w", err)
	}
	m := &meter{left: MaxSteps - program.steps, inDecimals: true}
	result, _, err := program.Eval(map[string]any{
		meterName: m, "event": event.Name, "tenant": event.Tenant, "delivery_id": string(event.ID),
		"timestamp": event.AcceptedAt.UTC().Truncate(time.Microsecond),
		"payload":   func() ref.Val { return decoding{m}.NativeToValue(&part{text: event.Payload}) },
	})
	if errors.As(err, new(interpreter.EvalCancelledError)) {
		return nil, fmt.Errorf("it takes more work than an expression may, which is %d steps; have it look at less of the payload", MaxSteps)
	}
	if err != nil {
		return nil, errors.New(explain(err.Error(), expression))
	}
	m.unlimited = true // the limit on bytes bounds the rest
	w := writer{limit: MaxWrittenBytes(len(event.Payload))}
	err = w.write(result, as)
	return w.out, err
}

type writer struct {
	out   []byte
	limit int
}

func (w *writer) write(value ref.Val, as Encoding) error {
	fields, isMap := value.(traits.Mapper)
	text, isText := value.(types.String)
	switch {
	case as == JSON:
		return w.json(value)
	case as == Form && isMap:
		return w.form(fields)
	case as == Text && isText:
		return w.add([]byte(text))
	}
	return fmt.Errorf("it gave a %s, and not %s", value.Type().TypeName(), wanted[as].noun)
}

func (w *writer) add(text []byte) error {
	if len(w.out)+len(text) > w.limit {
		return errors.New("it gives over the limit of 64 KiB and three times the payload's size; have it give less")
	}
	w.out = append(w.out, text...)
	return nil
}

func (w *writer) json(value ref.Val) error {
	switch typed := value.(type) {
	case array:
		return w.add(typed.text)
	case traits.Mapper:
		return w.jsonObject(typed)
	case traits.Lister:
		return w.jsonArray(typed)
	case *types.Optional:
		return w.json(orNull(typed))
	}
	text, isString, err := scalarText(value)
	if err != nil {
		return err
	}
	if isString {
		quoted, _ := jsontext.AppendQuote(nil, text) // which mends what is not UTF-8, and says so
		return w.add(quoted)
	}
	return w.add([]byte(text))
}

func orNull(optional *types.Optional) ref.Val {
	if optional.HasValue() {
		return optional.GetValue()
	}
	return types.NullValue
}

var errKeyNotText = errors.New("it gave a map with a key that is not a string; put string() around that")

func (w *writer) jsonObject(fields traits.Mapper) error {
	if passing, _ := fields.(object); passing.text != nil {
		return w.add(passing.text)
	}
	w.out = append(w.out, '{')
	for n, key := range keysOf(fields) {
		if key.Type() != types.StringType {
			return errKeyNotText
		}
		if n > 0 {
			w.out = append(w.out, ',')
		}
		if err := w.json(key); err != nil {
			return err
		}
		w.out = append(w.out, ':')
		if err := w.json(fields.Get(key)); err != nil {
			return err
		}
	}
	return w.add([]byte("}"))
}

func (w *writer) jsonArray(items traits.Lister) error {
	w.out = append(w.out, '[')
	for n := range lengthOf(items) {
		if n > 0 {
			w.out = append(w.out, ',')
		}
		if err := w.json(items.Get(types.Int(n))); err != nil {
			return err
		}
	}
	return w.add([]byte("]"))
}

// scalarText also says whether JSON has it as a string.
func scalarText(value ref.Val) (text string, isString bool, err error) {
	switch typed := value.(type) {
	case types.String:
		return string(typed), true, nil
	case types.Bytes:
		return base64.StdEncoding.EncodeToString(typed), true, nil
	case types.Timestamp, types.Duration:
		return scalarText(value.ConvertToType(types.StringType))
	case spelled:
		return typed.written, false, nil
	case types.Int:
		return strconv.FormatInt(int64(typed), 10), false, nil
	case types.Uint:
		return strconv.FormatUint(uint64(typed), 10), false, nil
	case types.Bool:
		return strconv.FormatBool(bool(typed)), false, nil
	case types.Null:
		return "null", false, nil
	case types.Double:
		if number, err := json.Marshal(float64(typed)); err == nil {
			return string(number), false, nil
		}
		return "", false, errors.New("it gave a number that is infinite or is none, as by dividing by zero")
	}
	return "", false, fmt.Errorf("it gave a %s, which cannot be written", value.Type().TypeName())
}

func (w *writer) form(fields traits.Mapper) error {
	for _, key := range keysOf(fields) {
		name, isText := key.(types.String)
		if !isText {
			return errKeyNotText
		}
		field := writer{limit: w.limit}
		if err := field.json(fields.Get(key)); err != nil {
			return err
		}
		if err := w.formField(string(name), field.out); err != nil {
			return err
		}
	}
	return nil
}

func (w *writer) formField(name string, asJSON []byte) error {
	value := string(asJSON)
	if value == "null" {
		return nil
	}
	if value[0] == '"' {
		value = unquote(asJSON)
	}
	if len(w.out) > 0 {
		w.out = append(w.out, '&')
	}
	return w.add([]byte(url.QueryEscape(name) + "=" + url.QueryEscape(value)))
}
