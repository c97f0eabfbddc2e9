# shellcheck shell=bash
# What every script here needs. Sourcing it moves to the top of the checkout.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
# Debian keeps servers such as nginx outside an ordinary user's PATH.
PATH=$PATH:/usr/sbin:/sbin:${CARGO_HOME:-$HOME/.cargo}/bin

die() {
    echo "error: $*" >&2
    exit 1
}

have() { command -v "$1" >/dev/null; }

is_root() { [ "$(id -u)" = 0 ]; }

as_root() {
    if is_root; then
        "$@"
    else
        have sudo || die "this needs root, and there is no sudo: $*"
        sudo "$@"
    fi
}

# A name that keeps this checkout's files apart from those of other clones.
checkout_name() { echo "$(basename "$PWD" | tr -cd 'A-Za-z0-9_-')-$(pwd -P | cksum | cut -d' ' -f1)"; }

# Where this checkout keeps its own Postgres of major version $1. Postgres refuses to run as root, and
# the user that it runs as instead cannot read root's home.
staging_dir() {
    local cache=${XDG_CACHE_HOME:-$HOME/.cache}
    if is_root; then cache=/var/cache; fi
    echo "$cache/footfall/$(checkout_name)/$1"
}

pinned_version() { sed -n "s/^$1 = \"=\{0,1\}\(.*\)\"$/\1/p" Cargo.toml | head -n 1; }

# Sets pg_config and pg_major, and points pgrx's build at that Postgres.
choose_postgres() {
    local chosen
    chosen=$(command -v "${PG_CONFIG:-pg_config}") || die "${PG_CONFIG:-pg_config} not found"
    # Debian's /usr/bin/pg_config is a wrapper around the newest version's.
    pg_config=$("$chosen" --bindir)/pg_config
    pg_major=$("$pg_config" --version | sed 's/^PostgreSQL \([0-9]*\).*/\1/')
    grep -q "^pg$pg_major = " Cargo.toml ||
        die "footfall needs Postgres 15 to 18, and $pg_config is $pg_major; name another with PG_CONFIG="
    # Setting the variable rebuilds pgrx's bindings, so leave it alone where pgrx's own settings agree.
    if [ "$(cargo pgrx info pg-config "$pg_major" 2>/dev/null)" != "$pg_config" ]; then
        export PGRX_PG_CONFIG_PATH=$pg_config
    fi
    # conda-forge's headers were configured against an old glibc, which still had xlocale.h.
    if [ "$(uname)" = Linux ] && grep -qs '^#define HAVE_XLOCALE_H' "$("$pg_config" --includedir-server)/pg_config.h"; then
        mkdir -p target/include
        echo '#include <locale.h>' >target/include/xlocale.h
        export CPATH=$PWD/target/include${CPATH:+:$CPATH}
    fi
}

# Builds the extension for the chosen Postgres. Sets extension_dir, which mirrors the paths under /.
build_extension() {
    extension_dir=$PWD/target/extension/$pg_major
    rm -rf "$extension_dir"
    cargo pgrx package --pg-config "$pg_config" --out-dir "$extension_dir" \
        --no-default-features --features "pg$pg_major"
}

# Copies the built extension to its paths under the folder $1, through the command that follows, if any.
copy_extension() {
    local top=$1 file
    shift
    # install(1) replaces a file instead of writing into it, which would crash a server that has it loaded.
    while IFS= read -r file; do
        "$@" install -m 644 "$extension_dir/$file" "$top/$file"
    done < <(cd "$extension_dir" && find . -type f)
}
