FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags="-s -w" -o /programs/ ./cmd/...
# A database's rows and some archives wait in a temporary file.
RUN mkdir -p /root-folder/tmp && chmod 1777 /root-folder/tmp

FROM scratch
COPY --from=build /root-folder/ /
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /programs/ /usr/local/bin/
USER 65532
WORKDIR /data
ENTRYPOINT ["/usr/local/bin/dayfold"]
