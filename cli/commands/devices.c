#include <stdio.h>

#include "cli.h"

static int print_devices_json(const session *s)
{
    json_t *list = json_array();
    ritz_device device;
    for (int index = 0; ritz_device_describe(s->context, index, &device) == RITZ_OK; index++)
        if (json_array_append_new(list, json_pack("{ss ss sI}", "name", device.name, "description",
                                                  device.description, "free_bytes",
                                                  (json_int_t)device.free_bytes)) != 0)
            return complain(EXIT_MACHINE, "out of memory");
    return print_json(json_pack("{ss ss s{sf sf sf} so}", "method", "devices", "device", "cpu", "seconds",
                                "read", 0.0, "solve", 0.0, "total", seconds_now() - s->start, "devices",
                                list));
}

static const struct argp_option devices_options[] = {{0}};
const struct argp devices_parser = {
    devices_options, NULL, NULL, "Lists the CPU and the GPUs, and the kernels in use.", NULL, NULL, NULL};

int command_devices(session *s, int argc, char **argv)
{
    parse_command(s, &devices_parser, NULL, 0, argc, argv);
    CHECK(ritz_context_create(&s->options.context, &s->context));
    if (s->options.json)
        return print_devices_json(s);
    ritz_device device;
    int index = 0;
    for (; ritz_device_describe(s->context, index, &device) == RITZ_OK; index++)
        printf("%-8s %s; %.1f GB free\n", device.name, device.description, (double)device.free_bytes / 1e9);
    if (index == 1)
        printf("%-8s %s\n", "cuda", ritz_message());
    return 0;
}
