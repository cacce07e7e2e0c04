package config

import "strings"

// nearest returns the known key that a mistyped one most likely stands for, or "".
func nearest(typed string, known []string) string {
	if len(typed) < 2 || len(typed) > 64 {
		return ""
	}
	best, least := "", max(2, len(typed)/3)+1
	for _, key := range known {
		if distance := editDistance(typed, key); distance < least {
			best, least = key, distance
		}
	}
	for _, key := range known {
		// A part of the name, such as threshold for failure_threshold.
		if best == "" && len(typed) > 3 && strings.Contains(key, typed) {
			best = key
		}
	}
	return best
}

// editDistance is Levenshtein's.
func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			replaced := diagonal
			if a[i] != b[j] {
				replaced++
			}
			diagonal, row[j+1] = row[j+1], min(replaced, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
