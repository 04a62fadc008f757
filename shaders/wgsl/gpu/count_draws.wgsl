// Copies lists of indirect commands, and empties those past each list's count. A thread takes one.

#record
struct CountedList {
    commands: u32,
    copies: u32,
    command_words: u32,
    // The address of the count.
    count: u32,
    // The thread of its first command.
    first: u32,
}

#record
struct CountedLists {
    lists: u32,
    list_count: u32,
    threads: u32,
}

var<immediate> counted: CountedLists;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let thread = thread_index(id);
    if thread >= counted.threads {
        return;
    }
    var low = 0u;
    var high = counted.list_count;
    while high - low > 1u {
        let middle = (low + high) / 2u;
        if load_u32(counted.lists + middle * CountedList_WORDS + CountedList_first) <= thread {
            low = middle;
        } else {
            high = middle;
        }
    }

    let list = load_CountedList(counted.lists + low * CountedList_WORDS);
    let command = thread - list.first;
    let counts = command < load_u32(list.count);
    for (var word = command * list.command_words; word < (command + 1u) * list.command_words; word++) {
        store_u32(list.copies + word, select(0u, load_u32(list.commands + word), counts));
    }
}
