/* A Vulkan layer that loses all devices as a driver does: after LOSE_AFTER submissions, each call
 * that submits or waits fails. It declares the little that it needs, so it builds with no SDK. */

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { INSTANCE_LINK = 47, DEVICE_LINK = 48, DEVICE_LOST = -4 };

typedef void (*Function)(void);
typedef Function (*Lookup)(void *, const char *);

typedef struct Link {
    struct Link *next;
    Lookup instance_lookup;
    Lookup device_lookup;
} Link;

/* Any structure starts with the first two. The loader's own have the others. */
typedef struct Info {
    int type;
    struct Info *next;
    int function;
    Link *link;
} Info;

static Lookup next_instance_lookup;
static Lookup next_device_lookup;
static _Atomic int submissions;

/* The instances and the devices. A handle starts with a pointer that it shares with its parent. */
static struct {
    void *key;
    void *handle;
} parents[16];
static _Atomic int parent_count;

static int keep(int result, void *handle) {
    if (result == 0) {
        int index = parent_count++;
        parents[index].key = *(void **)handle;
        parents[index].handle = handle;
    }
    return result;
}

static void *parent_of(void *handle) {
    int index = parent_count - 1;
    while (parents[index].key != *(void **)handle) {
        index--;
    }
    return parents[index].handle;
}

static Link *take_link(Info *info, int type) {
    while (info->type != type || info->function != 0) {
        info = info->next;
    }
    Link *link = info->link;
    info->link = link->next;
    return link;
}

static int create_instance(Info *info, void *allocator, void **created) {
    next_instance_lookup = take_link(info, INSTANCE_LINK)->instance_lookup;
    int (*create)(Info *, void *, void **) = (void *)next_instance_lookup(NULL, "vkCreateInstance");
    int result = create(info, allocator, created);
    return keep(result, *created);
}

static int create_device(void *adapter, Info *info, void *allocator, void **created) {
    Link *link = take_link(info, DEVICE_LINK);
    next_device_lookup = link->device_lookup;
    int (*create)(void *, Info *, void *, void **) =
        (void *)link->instance_lookup(parent_of(adapter), "vkCreateDevice");
    int result = create(adapter, info, allocator, created);
    return keep(result, *created);
}

static int is_lost(void) {
    return submissions > atoi(getenv("LOSE_AFTER"));
}

static void *next(void *handle, const char *name) {
    return (void *)next_device_lookup(parent_of(handle), name);
}

/* A loss shows when work is waited for, so the submission that causes it still succeeds. */
static int submit(void *queue, uint32_t count, void *infos, uint64_t fence) {
    if (is_lost()) {
        return DEVICE_LOST;
    }
    int (*call)(void *, uint32_t, void *, uint64_t) = next(queue, "vkQueueSubmit2");
    int (*wait_idle)(void *) = next(queue, "vkQueueWaitIdle");
    int result = call(queue, count, infos, fence);
    wait_idle(queue);
    submissions++;
    return result;
}

static int wait_for(void *own, void *info, uint64_t timeout) {
    int (*call)(void *, void *, uint64_t) = next(own, "vkWaitSemaphores");
    return is_lost() ? DEVICE_LOST : call(own, info, timeout);
}

static int counter(void *own, uint64_t semaphore, uint64_t *value) {
    int (*call)(void *, uint64_t, uint64_t *) = next(own, "vkGetSemaphoreCounterValue");
    return is_lost() ? DEVICE_LOST : call(own, semaphore, value);
}

static int device_idle(void *own) {
    int (*call)(void *) = next(own, "vkDeviceWaitIdle");
    int result = call(own);
    return is_lost() ? DEVICE_LOST : result;
}

Function lose_device_lookup(void *own, const char *name) {
    return !strcmp(name, "vkGetDeviceProcAddr")          ? (Function)lose_device_lookup
           : !strcmp(name, "vkQueueSubmit2")             ? (Function)submit
           : !strcmp(name, "vkWaitSemaphores")           ? (Function)wait_for
           : !strcmp(name, "vkGetSemaphoreCounterValue") ? (Function)counter
           : !strcmp(name, "vkDeviceWaitIdle")           ? (Function)device_idle
                                                         : next_device_lookup(own, name);
}

Function lose_instance_lookup(void *own, const char *name) {
    return !strcmp(name, "vkGetInstanceProcAddr") ? (Function)lose_instance_lookup
           : !strcmp(name, "vkCreateInstance")    ? (Function)create_instance
           : !strcmp(name, "vkCreateDevice")      ? (Function)create_device
           : next_instance_lookup                 ? next_instance_lookup(own, name)
                                                  : NULL;
}
