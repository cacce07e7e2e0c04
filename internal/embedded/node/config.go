package node

import (
	"maps"
	"time"

	"go.temporal.io/server/common/cluster"
	"go.temporal.io/server/common/config"
	"go.temporal.io/server/common/dynamicconfig"
	"go.temporal.io/server/common/log"
	"go.temporal.io/server/common/membership/static"
	"go.temporal.io/server/common/metrics"
	"go.temporal.io/server/common/primitives"
	"go.temporal.io/server/common/testing/freeport"
	"go.temporal.io/server/temporal"
)

// The database records both of these at its first start, so neither can change.
const (
	clusterName   = "active"
	historyShards = 1
)

// BaseSettings are the least that hookgov needs of a single-process server.
func BaseSettings() dynamicconfig.StaticClient {
	return dynamicconfig.StaticClient{
		// The default rounds a short timer up to a second, which spoils the jitter of retries.
		dynamicconfig.TimerProcessorMaxTimeShift.Key(): 100 * time.Millisecond,
		// A busy server then reads its timers ten times a second. By default it would ration those reads, and take them
		// for a sign that it is stuck, so that timers fire late.
		dynamicconfig.TimerProcessorMaxPollRPS.Key():         100,
		dynamicconfig.QueueReaderStuckCriticalAttempts.Key(): 0,
		// Partitions spread a task queue over hosts, and there is one.
		dynamicconfig.MatchingNumTaskqueueReadPartitions.Key():  1,
		dynamicconfig.MatchingNumTaskqueueWritePartitions.Key(): 1,
		// The check would report to Temporal's own servers.
		dynamicconfig.EnableServerVersionCheck.Key(): false,
	}
}

// Settings are BaseSettings, tuned for a server that shares a small machine.
func Settings() dynamicconfig.StaticClient {
	settings := BaseSettings()
	maps.Copy(settings, dynamicconfig.StaticClient{
		// By default a shard makes one write at a time, so no two could share a commit.
		dynamicconfig.ShardIOConcurrency.Key(): 64,

		// Indexing a few times a second makes for large commits, and writes most short workflows once, not twice.
		dynamicconfig.VisibilityProcessorMaxPollRPS.Key(): 3,
		dynamicconfig.VisibilityTaskBatchSize.Key():       1000,

		// Setting a busy namespace's tasks apart protects other namespaces. There are none, and once they are apart,
		// each new task costs a pass over all that are pending.
		dynamicconfig.QueueMoveGroupTaskCountBase.Key(): 0,
		// A queue counts its finished tasks as pending until it next saves its place, and stalls at 10,000 of them.
		dynamicconfig.TransferProcessorUpdateAckInterval.Key():   5 * time.Second,
		dynamicconfig.TimerProcessorUpdateAckInterval.Key():      5 * time.Second,
		dynamicconfig.VisibilityProcessorUpdateAckInterval.Key(): 5 * time.Second,

		// The default of 128,000 entries grows to gigabytes.
		dynamicconfig.HistoryCacheHostLevelMaxSize.Key(): 2048,
		// This one serves only replication to other clusters.
		dynamicconfig.XDCCacheMaxSizeBytes.Key(): 0,

		// Most pools default to 512 goroutines, whose stacks the collector scans even when they idle.
		dynamicconfig.VisibilityProcessorSchedulerWorkerCount.Key():             128,
		dynamicconfig.TransferProcessorSchedulerWorkerCount.Key():               64,
		dynamicconfig.TimerProcessorSchedulerWorkerCount.Key():                  64,
		dynamicconfig.MemoryTimerProcessorSchedulerWorkerCount.Key():            4,
		dynamicconfig.ReplicationProcessorSchedulerWorkerCount.Key():            1,
		dynamicconfig.ReplicationLowPriorityProcessorSchedulerWorkerCount.Key(): 1,
	})
	return settings
}

type servicePorts map[primitives.ServiceName]int

func pickPorts(frontend int) servicePorts {
	// freeport leaves each port in TIME_WAIT, so the kernel gives it to no one else before the server binds it.
	if frontend == 0 {
		frontend = freeport.MustGetFreePort()
	}
	return servicePorts{
		primitives.FrontendService: frontend,
		primitives.HistoryService:  freeport.MustGetFreePort(),
		primitives.MatchingService: freeport.MustGetFreePort(),
		primitives.WorkerService:   freeport.MustGetFreePort(),
	}
}

func (p servicePorts) frontend() int { return p[primitives.FrontendService] }

func serverOptions(cfg Config, ports servicePorts, logger log.Logger) []temporal.ServerOption {
	// Static hosts replace membership gossip, which waits at each start for the members that a crash left behind.
	hosts := map[primitives.ServiceName]static.Hosts{}
	services := map[string]config.Service{}
	nexusPort := freeport.MustGetFreePort() // the services call Nexus operations over HTTP
	for name, port := range ports {
		hosts[name] = static.SingleLocalHost(address(port))
		rpc := config.RPC{GRPCPort: port, BindOnIP: loopback}
		if name == primitives.FrontendService {
			rpc.HTTPPort = nexusPort
		}
		services[string(name)] = config.Service{RPC: rpc}
	}
	frontend := address(ports.frontend())

	return []temporal.ServerOption{
		temporal.ForServices(temporal.DefaultServices),
		temporal.WithStaticHosts(hosts),
		temporal.WithLogger(logger),
		temporal.WithDynamicConfigClient(cfg.Settings),
		temporal.WithCustomMetricsHandler(metrics.NoopMetricsHandler),
		temporal.WithConfig(&config.Config{
			// With no gossip, MaxJoinDuration only sets the time allowed for starting, at twice itself. The
			// default of 15s is too little on a busy machine.
			Global:       config.Global{Membership: config.Membership{BroadcastAddress: loopback, MaxJoinDuration: time.Minute}},
			Services:     services,
			PublicClient: config.PublicClient{HostPort: frontend, HTTPHostPort: address(nexusPort)},
			Persistence: config.Persistence{
				DefaultStore:     "main",
				VisibilityStore:  "visibility",
				NumHistoryShards: historyShards,
				DataStores: map[string]config.DataStore{
					"main":       {SQL: &cfg.Main},
					"visibility": {SQL: &cfg.Visibility},
				},
			},
			ClusterMetadata: &cluster.Config{
				FailoverVersionIncrement: 10,
				MasterClusterName:        clusterName,
				CurrentClusterName:       clusterName,
				ClusterInformation: map[string]cluster.ClusterInformation{
					clusterName: {Enabled: true, InitialFailoverVersion: 1, RPCAddress: frontend},
				},
			},
		}),
	}
}
