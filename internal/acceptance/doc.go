// Package acceptance checks the built programs against things outside the project: real feeds, other readers of
// Parquet and Delta, an S3 server, Temporal, a browser, and an operating system that kills and runs out of space.
//
// Its tests have the build tag "outside", and fail if what they need is not there. .ci/run provides it all.
package acceptance
