package config

import (
	"reflect"
	"strconv"

	"github.com/hookgov/hookgov/internal/webhook"
)

// declared binds one of webhook.Settings to its field, whose type says how it is read.
func declared(s webhook.Setting, value reflect.Value) setting {
	switch value.Kind() {
	case reflect.Bool:
		return one(s.Key, pointerTo[bool](value), switches)
	case reflect.Pointer:
		return inherited(s.Key, pointerTo[*bool](value), "", switches)
	case reflect.Int:
		return optional(s.Key, pointerTo[int](value), int(s.Default), counts(int(s.Least), int(s.Most)))
	case reflect.Float64:
		return optional(s.Key, pointerTo[float64](value), s.Default, numbers(s.Least, s.Most))
	}
	if s.Choices != nil {
		return optional(s.Key, pointerTo[string](value), "", oneOf(s.Choices))
	}
	return optional(s.Key, pointerTo[string](value), "", lines(s.MaxBytes)).shownAs(strconv.Quote)
}

// pointerTo sees through a named type, such as webhook.Tier. It panics for a field of another kind, which no input can cause.
func pointerTo[T any](value reflect.Value) *T {
	return value.Addr().Convert(reflect.TypeFor[*T]()).Interface().(*T)
}

// inheritedSettings binds the keys that an endpoint can override, of the top level or of a profile.
func inheritedSettings(profile *webhook.Inherited[bool]) (all []setting) {
	for _, key := range webhook.SettingKeys("workflow") {
		declaration, _ := webhook.SettingNamed(key)
		if value := declaration.Of(profile); value.IsValid() {
			all = append(all, declared(declaration, value))
		}
	}
	return all
}
