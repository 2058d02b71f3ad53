// Package partition owns the calendar, Power BI's incremental-refresh policy,
// and the planner that decides what a run loads, holds, merges and drops.
//
// It does no I/O, reads no clock, and imports no other dayfold package.
package partition
