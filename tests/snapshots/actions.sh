# shellcheck shell=sh
# What people and their tools do to a working tree. An action that does not apply does nothing.

is_file() { [ -f "$1" ] && [ ! -L "$1" ]; }

# Clears the way for something new at a path.
make_room() {
    rest=$1 at=.
    while [ "$rest" != "${rest#*/}" ]; do
        at=$at/${rest%%/*} rest=${rest#*/}
        if [ -L "$at" ] || [ ! -d "$at" ]; then rm -f "$at" && mkdir "$at"; fi
    done
    is_file "$1" || rm -rf "$1"
}

write() { make_room "$1" && printf '%b' "$2" >"$1"; }
replace() { make_room "$1" && printf '%b' "$2" >"$1.new" && mv "$1.new" "$1"; }
link() { make_room "$1" && rm -f "$1" && ln -s "$2" "$1"; }
directory() { make_room "$1" && rm -f "$1" && mkdir "$1"; }
mode() { is_file "$1" && chmod "$2" "$1"; }
move() { mv "$1" "$CONTROL/moved" && make_room "$2" && rm -f "$2" && mv "$CONTROL/moved" "$2"; }

# Changes the content, and keeps the size, the inode and the modification time.
disguise() {
    is_file "$1" || return
    # git compares whole seconds, and would itself miss this edit in the second of the last change.
    times=$(stat -c '%Y %Z' "$1" 2>/dev/null || stat -f '%m %c' "$1")
    if [ "${times% *}" != "${times#* }" ] && [ "${times#* }" = "$(date +%s)" ]; then sleep 1; fi
    cp -p "$1" "$CONTROL/before"
    tr a-y b-z <"$CONTROL/before" >"$1"
    touch -r "$CONTROL/before" "$1"
}

# Stages a file that is old enough for the index to vouch for it. Other content gets another date.
stage_old() {
    is_file "$1" || return
    sum=$(cksum <"$1" | cut -d ' ' -f 1)
    touch -t "$((1980 + sum % 37))010112$((10 + sum % 47))" "$1" && git add "$1"
}

# Leaves a path in the index as a merge conflict does.
conflict() {
    id=$(echo theirs | git hash-object -w --stdin)
    git rm -q -r -f --cached --ignore-unmatch "$1"
    printf "100644 $id %s\t$1\n" 1 2 3 | git update-index --index-info
}

# `git status` and `git add` disagree on a repository in the place of a file that they overlook.
overlook() { [ -d "$2/.git" ] || git update-index "$1" "$2"; }

repository() {
    git update-index --no-assume-unchanged "$1"
    git update-index --no-skip-worktree "$1"
    [ -d "$1/.git" ] || { directory "$1" && git init -q --template= "$1"; }
    git -C "$1" commit -q --allow-empty -m more
}
