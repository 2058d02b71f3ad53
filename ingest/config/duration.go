package config

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"
)

// Duration is a length of time, written as "500ms", "1h30m", "30 s" or "3 days".
type Duration time.Duration

const day = 24 * time.Hour

var durationUnits = map[string]time.Duration{
	"second": time.Second, "sec": time.Second, "minute": time.Minute, "min": time.Minute,
	"hour": time.Hour, "day": day, "d": day, "week": 7 * day,
}

// UnmarshalText reads a duration that is not negative.
func (d *Duration) UnmarshalText(text []byte) error {
	bare := strings.ToLower(strings.ReplaceAll(string(text), " ", ""))
	parsed, err := time.ParseDuration(bare)
	word := strings.TrimLeft(bare, "0123456789")
	if unit, ok := durationUnits[strings.TrimSuffix(word, "s")]; ok {
		var count int64
		if count, err = strconv.ParseInt(strings.TrimSuffix(bare, word), 10, 64); count > math.MaxInt64/int64(unit) {
			err = strconv.ErrRange
		}
		parsed = time.Duration(count) * unit
	}
	if err != nil || parsed < 0 {
		return fmt.Errorf(`%q is not a duration: write "500ms", "30s", "2 hours" or "3 days"`, text)
	}
	*d = Duration(parsed)
	return nil
}

// MarshalText writes what UnmarshalText reads.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

func (d Duration) String() string {
	switch length := time.Duration(d); {
	case length == day:
		return "1 day"
	case length > 0 && length%day == 0:
		return fmt.Sprintf("%d days", length/day)
	default:
		return length.String()
	}
}
