#!/bin/sh
# Unpacks the trees that the `symbols` and `ranking` topics read into DIR, without installing anything.
# Needs Debian 12's apt with `deb-src` entries, npm, and Python 3.11 with its `test` package. Trees that are there stay.
set -eu
mkdir -p "${1:?usage: bench/corpora.sh DIR}"
corpora=$(cd "$1" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

wanted() { [ ! -e "$corpora/$1" ]; }
untar() { into=$corpora/$1; shift; mkdir "$into"; tar -C "$into" --strip-components=1 -xf "$@"; }
from_deb() { if wanted "$1"; then apt-get download "$2"; dpkg-deb -x "$2"_*.deb "$2"; mv "$2/$3" "$corpora/$1"; fi; }
from_source() { if wanted "$1-$2"; then apt-get source --download-only "$1"; untar "$1-$2" "$1"_*.orig.tar.?z; fi; }
from_npm() { if wanted "$1-$2"; then untar "$1-$2" "$(npm pack --silent "$1@$2")"; fi; }

from_deb rustc-1.63.0 rust-src usr/src/rustc-1.63.0
from_deb go-1.19 golang-1.19-src usr/share/go-1.19
from_deb python3.11-doc-sources python3.11-doc usr/share/doc/python3.11/html/_sources
from_source leveldb 1.23
from_source libcommons-lang3-java 3.12.0
from_source newtonsoft-json 6.0.8
from_source php-twig 3.5.1
from_source ruby-rack 2.2.22
from_npm rxjs 7.8.1
from_npm effect 3.10.0
if wanted linux-source-6.1; then
    apt-get download linux-source-6.1
    dpkg-deb -x linux-source-6.1_*.deb linux
    untar linux-source-6.1 linux/usr/src/linux-source-6.1.tar.xz
fi
if wanted linux-6.1-debian; then
    apt-get source --diff-only linux
    untar linux-6.1-debian linux_*.debian.tar.xz debian/patches debian/patches-rt
fi
if wanted python3.11-lib; then
    library=$("${PYTHON:-python3.11}" -c "import sysconfig; print(sysconfig.get_path('stdlib'))")
    tar -C "$library" --exclude=site-packages --exclude=__pycache__ --exclude='config-3*' --exclude=lib-dynload -cf lib.tar .
    untar python3.11-lib lib.tar
fi
