// Package s3test runs an S3 server on loopback, in memory, for tests and the benchmark.
package s3test

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
)

// Bucket is the one bucket that a server has.
const Bucket = "bucket"

// Interceptor sees each request first, and decides whether and how next gets it.
type Interceptor func(w http.ResponseWriter, r *http.Request, next http.Handler)

// Server is a running S3 server. The caller closes it.
type Server struct {
	*httptest.Server
	backend     *s3mem.Backend
	interceptor atomic.Pointer[Interceptor]
}

// Start starts a server.
func Start() (*Server, error) {
	s := &Server{backend: s3mem.New()}
	fake := gofakes3.New(s.backend).Server()
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if intercept := s.interceptor.Load(); intercept != nil && *intercept != nil {
			(*intercept)(w, r, fake)
		} else {
			fake.ServeHTTP(w, r)
		}
	}))
	return s, s.backend.CreateBucket(Bucket)
}

// Intercept replaces the interceptor. nil removes it.
func (s *Server) Intercept(i Interceptor) { s.interceptor.Store(&i) }

// Put stores an object.
func (s *Server) Put(key string, data []byte) error {
	_, err := s.backend.PutObject(Bucket, key, map[string]string{"Last-Modified": time.Now().UTC().Format(http.TimeFormat)}, bytes.NewReader(data), int64(len(data)), nil)
	return err
}

// Environment returns the variables that point the AWS SDK at a loopback endpoint, and at nothing else.
func Environment(endpoint string) []string {
	return []string{
		"AWS_EC2_METADATA_DISABLED=true", "AWS_ENDPOINT_URL=" + endpoint, "AWS_ENDPOINT_URL_S3=" + endpoint, "AWS_REGION=us-east-1",
		"AWS_ACCESS_KEY_ID=dummy-key", "AWS_SECRET_ACCESS_KEY=dummy-secret", "AWS_SESSION_TOKEN=", "AWS_PROFILE=",
		"AWS_CONFIG_FILE=" + os.DevNull, "AWS_SHARED_CREDENTIALS_FILE=" + os.DevNull,
	}
}

// Testing is the part of a test that this package needs.
type Testing interface {
	Setenv(key, value string)
	Cleanup(func())
	Fatal(args ...any)
}

// Use points the AWS SDK at an endpoint until the test ends.
func Use(t Testing, endpoint string) {
	for _, setting := range Environment(endpoint) {
		name, value, _ := strings.Cut(setting, "=")
		t.Setenv(name, value)
	}
}

// New starts a server that the AWS SDK uses until the test ends.
func New(t Testing) *Server {
	s, err := Start()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Close)
	Use(t, s.URL)
	return s
}
