# shellcheck shell=bash
# Runs the servers that the checks need: on loopback, with dummy credentials and without telemetry. .ci/run includes it.

export AWS_EC2_METADATA_DISABLED=true AWS_ACCESS_KEY_ID=dummy-key AWS_SECRET_ACCESS_KEY=dummy-secret AWS_REGION=us-east-1
export AWS_ENDPOINT_URL=http://127.0.0.1:19434
export CHECK_S3=$AWS_ENDPOINT_URL CHECK_MINIO=http://127.0.0.1:19440 CHECK_TEMPORAL=127.0.0.1:17433
export CHECK_AZURE='DefaultEndpointsProtocol=http;AccountName=dummy;AccountKey=ZHVtbXk=;BlobEndpoint=http://127.0.0.1:18473/dummy;'
export CHECK_SSHD=127.0.0.1:18474 CHECK_SSH_KEYS=$scratch/ssh
export CHECK_POSTGRES=127.0.0.1:18470 CHECK_POSTGRES_LOG=$scratch/postgres.log
export CHECK_MARIADB=127.0.0.1:18471 CHECK_MARIADB_LOG=$scratch/mariadb-queries.log

declare -a servers=()

# start NAME COMMAND... runs a server until stop_servers.
start() {
	"${@:2}" >"$scratch/$1.log" 2>&1 &
	servers+=($!)
}

stop_servers() {
	kill -9 "${servers[@]}" 2>/dev/null || true
	wait 2>/dev/null
}

start_servers() {
	mkdir "$scratch/weed"
	# It can spin while idle, so everything else goes first.
	start weed nice -n 19 env WEED_MASTER_VOLUME_GROWTH_COPY_1=1 "$tools/bin/weed" -logtostderr server -dir="$scratch/weed" -ip=127.0.0.1 -ip.bind=127.0.0.1 \
		-master.telemetry=false -master.peers=none -master.port=19433 -master.volumeSizeLimitMB=1024 \
		-volume.port=19480 -volume.max=100 -volume.preStopSeconds=0 -filer -filer.port=19488 -filer.localSocket="$scratch/filer.sock" \
		-s3 -s3.port=19434 -s3.port.iceberg=0 -s3.iam=false -s3.localSocket="$scratch/s3.sock"
	start minio env MINIO_UPDATE=off MINIO_BROWSER=off MINIO_ROOT_USER="$AWS_ACCESS_KEY_ID" MINIO_ROOT_PASSWORD="$AWS_SECRET_ACCESS_KEY" \
		"$tools/bin/minio" server --quiet --address "${CHECK_MINIO#http://}" --certs-dir "$scratch/minio-certs" "$scratch/minio"
	start azurite env AZURITE_ACCOUNTS=dummy:ZHVtbXk= "$tools/bin/node" "$tools/npm/node_modules/.bin/azurite-blob" \
		--blobHost 127.0.0.1 --blobPort 18473 --disableTelemetry --inMemoryPersistence --silent --skipApiVersionCheck
	start temporal env TEMPORAL_VERSION_CHECK_DISABLED=1 "$tools/bin/temporal" server start-dev --headless --disable-config-file --disable-config-env \
		--ip 127.0.0.1 --port 17433 --http-port 17434 --metrics-port 17435 --dynamic-config-value frontend.enableServerVersionCheck=false
	start_sshd
	start postgres run_postgres
	start mariadb run_mariadb
}

# PostgreSQL refuses to run as root.
run_postgres() {
	local bin=(/usr/lib/postgresql/*/bin) data=$memory/postgres as_user=()
	mkdir "$data"
	if [[ $EUID == 0 ]]; then
		chmod o+x "$memory"
		chown postgres "$data"
		as_user=(setpriv --reuid postgres --regid postgres --clear-groups)
	fi
	cd "$data" || exit
	"${as_user[@]}" "${bin[-1]}/initdb" --pgdata "$data" --username postgres --auth trust --encoding UTF8 --no-sync
	sed -i '1i host all guarded 127.0.0.1/32 scram-sha-256' "$data/pg_hba.conf"
	exec "${as_user[@]}" "${bin[-1]}/postgres" -D "$data" -h 127.0.0.1 -p "${CHECK_POSTGRES#*:}" -k '' \
		-c fsync=off -c shared_memory_type=mmap -c dynamic_shared_memory_type=mmap
}

run_mariadb() {
	local options=(--no-defaults --user="$(id --user --name)" --datadir="$memory/mariadb")
	mariadb-install-db "${options[@]}" --auth-root-authentication-method=normal --skip-test-db
	exec /usr/sbin/mariadbd "${options[@]}" --bind-address=127.0.0.1 --port="${CHECK_MARIADB#*:}" --socket="$scratch/mariadb.sock" \
		--pid-file="$scratch/mariadb.pid" --character-set-server=utf8mb4 --default-time-zone=+05:45 --general-log --general-log-file="$CHECK_MARIADB_LOG"
}

start_sshd() {
	mkdir "$CHECK_SSH_KEYS"
	ssh-keygen -q -t ed25519 -N '' -f "$CHECK_SSH_KEYS/host"
	ssh-keygen -q -t ecdsa -N '' -f "$CHECK_SSH_KEYS/other-host" # Go would rather have this kind
	ssh-keygen -q -t ed25519 -N '' -f "$CHECK_SSH_KEYS/user"
	cat >"$CHECK_SSH_KEYS/config" <<-END
		ListenAddress $CHECK_SSHD
		HostKey $CHECK_SSH_KEYS/host
		HostKey $CHECK_SSH_KEYS/other-host
		AuthorizedKeysFile $CHECK_SSH_KEYS/user.pub
		PidFile none
		StrictModes no
		UsePAM no
		PasswordAuthentication no
		AllowTcpForwarding no
		ForceCommand internal-sftp
		Subsystem sftp internal-sftp
	END
	start sshd /usr/sbin/sshd -D -e -f "$CHECK_SSH_KEYS/config"
}

# request ARGUMENT... tries for a minute.
request() {
	if ! curl --silent --show-error --noproxy '*' --retry 60 --retry-all-errors --retry-delay 1 --output /dev/null "$@" 2>"$scratch/curl.log"; then
		tail "$scratch"/*.log
		return 1
	fi
}

s3_put() {
	request --fail --request PUT --aws-sigv4 "aws:amz:$AWS_REGION:s3" --user "$AWS_ACCESS_KEY_ID:$AWS_SECRET_ACCESS_KEY" \
		--header 'x-amz-content-sha256: UNSIGNED-PAYLOAD' --data-binary "$2" "$1"
}

# await_log SERVER TEXT waits for a minute.
await_log() {
	for _ in {1..600}; do
		if grep --quiet "$2" "$scratch/$1.log"; then
			return
		fi
		sleep 0.1
	done
	tail "$scratch/$1.log"
	return 1
}

await_servers() {
	s3_put "$CHECK_S3/bucket" ''
	s3_put "$CHECK_S3/bucket/first" ready
	s3_put "$CHECK_S3/bucket/second" ready
	s3_put "$CHECK_MINIO/bucket" ''
	request http://127.0.0.1:18473/
	await_log postgres 'ready to accept connections'
	await_log mariadb 'ready for connections'
}
