package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/google/uuid"
	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	persistencespb "go.temporal.io/server/api/persistence/v1"
	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/log"
	"go.temporal.io/server/common/metrics"
	"go.temporal.io/server/common/persistence"
	"go.temporal.io/server/common/persistence/serialization"
	"go.temporal.io/server/common/persistence/sql"
	"go.temporal.io/server/common/resolver"
	"go.temporal.io/server/common/searchattribute/sadefs"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"
)

const newRetention = 3 * 24 * time.Hour

// Namespace is the namespace that a server starts with.
type Namespace struct {
	Name string
	// Retention, if zero, is left as it is, or is newRetention in a new namespace.
	Retention        time.Duration
	SearchAttributes map[string]enumspb.IndexedValueType
}

// ensure creates or updates the namespace in the database, before the server starts. Through the API, a change would
// take seconds to reach each service's cache.
func (ns Namespace) ensure(ctx context.Context, database config.SQL, logger log.Logger) error {
	if ns.Name == "" {
		return errors.New("a namespace needs a name")
	}
	serializer := serialization.NewSerializer()
	factory := sql.NewFactory(database, resolver.NewNoopResolver(), clusterName, logger, metrics.NoopMetricsHandler, serializer)
	defer factory.Close()
	store, err := factory.NewMetadataStore()
	if err != nil {
		return err
	}
	namespaces := persistence.NewMetadataManagerImpl(store, serializer, logger, clusterName)

	found, err := namespaces.GetNamespace(ctx, &persistence.GetNamespaceRequest{Name: ns.Name})
	if _, missing := errors.AsType[*serviceerror.NamespaceNotFound](err); missing {
		return ns.create(ctx, namespaces)
	}
	if err != nil {
		return err
	}
	return ns.update(ctx, namespaces, found.Namespace)
}

func (ns Namespace) create(ctx context.Context, namespaces persistence.MetadataManager) error {
	detail := &persistencespb.NamespaceDetail{
		Info: &persistencespb.NamespaceInfo{Id: uuid.NewString(), Name: ns.Name, State: enumspb.NAMESPACE_STATE_REGISTERED},
		Config: &persistencespb.NamespaceConfig{
			HistoryArchivalState:    enumspb.ARCHIVAL_STATE_DISABLED,
			VisibilityArchivalState: enumspb.ARCHIVAL_STATE_DISABLED,
		},
		ReplicationConfig: &persistencespb.NamespaceReplicationConfig{
			ActiveClusterName: clusterName,
			Clusters:          []string{clusterName},
		},
	}
	if err := ns.applyTo(detail.Config); err != nil {
		return err
	}
	_, err := namespaces.CreateNamespace(ctx, &persistence.CreateNamespaceRequest{Namespace: detail})
	return err
}

func (ns Namespace) update(ctx context.Context, namespaces persistence.MetadataManager, detail *persistencespb.NamespaceDetail) error {
	before := proto.Clone(detail)
	if err := ns.applyTo(detail.Config); err != nil {
		return err
	}
	if proto.Equal(before, detail) {
		return nil
	}
	metadata, err := namespaces.GetMetadata(ctx)
	if err != nil {
		return err
	}
	detail.ConfigVersion++
	return namespaces.UpdateNamespace(ctx, &persistence.UpdateNamespaceRequest{
		Namespace:           detail,
		NotificationVersion: metadata.NotificationVersion,
	})
}

func (ns Namespace) applyTo(cfg *persistencespb.NamespaceConfig) (err error) {
	cfg.Retention = durationpb.New(cmp.Or(ns.Retention, cfg.GetRetention().AsDuration(), newRetention))
	cfg.CustomSearchAttributeAliases, err = assignColumns(cfg.CustomSearchAttributeAliases, ns.SearchAttributes)
	return err
}

// assignColumns gives each new search attribute one of the visibility table's spare columns, such as Keyword01.
// Both assigned and the result map a column to its attribute's name.
func assignColumns(assigned map[string]string, wanted map[string]enumspb.IndexedValueType) (map[string]string, error) {
	columnTypes := sadefs.GetDBIndexSearchAttributes(nil).CustomSearchAttributes
	columns := slices.Sorted(maps.Keys(columnTypes))
	result := map[string]string{}
	maps.Copy(result, assigned)

	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		i := slices.IndexFunc(columns, func(c string) bool { return result[c] == name })
		if i < 0 {
			i = slices.IndexFunc(columns, func(c string) bool { return result[c] == "" && columnTypes[c] == wanted[name] })
		}
		if i < 0 {
			return nil, fmt.Errorf("no room for search attribute %s: remove another of type %s", name, wanted[name])
		}
		if have := columnTypes[columns[i]]; have != wanted[name] {
			return nil, fmt.Errorf("search attribute %s is registered as %s, not %s: remove it first", name, have, wanted[name])
		}
		result[columns[i]] = name
	}
	return result, nil
}
