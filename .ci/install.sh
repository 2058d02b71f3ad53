# shellcheck shell=bash
# Installs what the checks need, once, into $tools. .ci/run includes it.

as_root() {
	if [[ $EUID == 0 ]]; then "$@"; else sudo "$@"; fi
}

install_user_tools() {
	local conda='golangci-lint>=2.11 seaweedfs minio-server=2024.12.18.13.15.44 temporalio-cli typescript=5.9'
	conda+=' python-duckdb polars pyarrow fastexcel openpyxl deltalake'
	local npm='azurite@3.37.0 @microsoft/powerquery-parser@2.0.0'
	if [[ $(cat "$tools/packages" 2>/dev/null) == "$conda $npm" ]]; then
		return
	fi
	rm -rf "$tools"
	# shellcheck disable=SC2086 # a list of words
	micromamba create --yes --quiet --prefix "$tools" --override-channels --channel conda-forge $conda
	# shellcheck disable=SC2086 # a list of words
	PATH=$tools/bin:$PATH npm install --prefix "$tools/npm" --ignore-scripts --no-audit --no-fund --loglevel=error $npm
	echo "$conda $npm" >"$tools/packages"
}

install_system_tools() {
	local packages=(chromium fonts-dejavu-core openssh-server wine wine64 binutils postgresql mariadb-server-core mariadb-client-core)
	if ! dpkg --status "${packages[@]}" >/dev/null 2>&1; then
		as_root apt-get update -qq
		as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${packages[@]}" >/dev/null
	fi
	as_root mkdir -p /run/sshd
}
