package endpointfile

import (
	"google.golang.org/protobuf/proto"

	"github.com/hookgov/hookgov/internal/webhook"
)

// maxPartBytes keeps a part within one request.
const maxPartBytes = 15 << 20

// FitOneCall reports whether entries can be imported in one transaction.
func FitOneCall(entries []Entry) bool {
	return len(entries) <= webhook.MaxImportedEndpoints && sizeOf(entries...) <= maxPartBytes
}

func sizeOf(entries ...Entry) (size int) {
	for _, entry := range entries {
		size += proto.Size(entry.PortableEndpoint)
	}
	return size
}

// Parts cuts entries into calls of about some length. It keeps a tenant's together if one call can take
// them, so that a check of each part by itself finds a tenant that would pass its limit.
func Parts(entries []Entry, length int) (parts [][]Entry) {
	var part []Entry
	var size int
	for _, group := range inseparable(entries) {
		groupSize := sizeOf(group...)
		if len(part) > 0 && (len(part)+len(group) > length || size+groupSize > maxPartBytes) {
			parts = append(parts, part)
			part, size = nil, 0
		}
		part = append(part, group...)
		size += groupSize
	}
	if len(part) > 0 {
		parts = append(parts, part)
	}
	return parts
}

func inseparable(entries []Entry) (groups [][]Entry) {
	var tenants []string
	byTenant := map[string][]Entry{}
	for _, entry := range entries {
		tenant := entry.GetEndpoint().GetTenant()
		if byTenant[tenant] == nil {
			tenants = append(tenants, tenant)
		}
		byTenant[tenant] = append(byTenant[tenant], entry)
	}
	for _, tenant := range tenants {
		if tenant != "" && FitOneCall(byTenant[tenant]) {
			groups = append(groups, byTenant[tenant])
			continue
		}
		for _, entry := range byTenant[tenant] {
			groups = append(groups, []Entry{entry})
		}
	}
	return groups
}
