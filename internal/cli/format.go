package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"

	"github.com/hookgov/hookgov/internal/webhook"
)

// stamp writes a time as --since reads it, and an unset one as nothing.
func stamp(at *timestamppb.Timestamp) string {
	if at == nil {
		return ""
	}
	return at.AsTime().Format(time.RFC3339)
}

// relative writes a time as "12m ago" or "in 3m", and an unset one as nothing.
func relative(at *timestamppb.Timestamp, now time.Time) string {
	if at == nil {
		return ""
	}
	gap := at.AsTime().Sub(now)
	length := gap.Abs().Round(time.Second)
	switch {
	case length == 0:
		return "now"
	case length >= 4*webhook.Day:
		length = length.Round(webhook.Day)
	case length >= 10*time.Minute:
		length = length.Round(time.Minute)
	}
	if gap < 0 {
		return webhook.FormatDuration(length) + " ago"
	}
	return "in " + webhook.FormatDuration(length)
}

// stampAndRelative writes a time both ways.
func stampAndRelative(at *timestamppb.Timestamp, now time.Time) string {
	if at == nil {
		return ""
	}
	return fmt.Sprintf("%s (%s)", stamp(at), relative(at, now))
}

func itoa[N ~int | ~int32 | ~int64](n N) string { return strconv.FormatInt(int64(n), 10) }

// cell keeps an empty value from shifting a table's columns for awk.
func cell(text string) string { return cmp.Or(text, "-") }

// when returns text if the condition holds, and nothing otherwise.
func when(condition bool, text string) string {
	if !condition {
		return ""
	}
	return text
}

// join is strings.Join without the empty parts.
func join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), separator)
}

func deliveries[N ~int | ~int32](n N) string { return webhook.Count(int(n), "delivery", "deliveries") }
