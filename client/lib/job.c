/* Putting a job together. Only the thread that has the job touches this, so it takes no lock. */
#include "lib/job.h"

#include <errno.h>
#include <string.h>

#include "lib/image.h"

int gpc_job_new(gpc_client *client, gpc_job **job)
{
    *job = malloc(sizeof **job);
    if (!*job)
        return client_out_of_memory(client);
    **job = (gpc_job){.client = client_ref(client), .description = json_object_new_object(), .run = {.job = *job}};
    json_add_array((*job)->description, "nodes");
    return 0;
}

static void remove_image(named_input **link)
{
    named_input *input = *link;
    *link = input->next;
    gpc_image_free(input->image);
    free(input);
}

void gpc_job_free(gpc_job *job)
{
    if (!job)
        return;
    client_lock(job->client);
    if (job->run.state != TICKET_IDLE) {
        ticket_cancel(job->client, &job->run);
        ticket_abandon(job->client, &job->run);
    }
    ticket_clear_report(&job->run);
    submitted_clear(job->client, &job->last);
    client_unlock(&job->client);
    while (job->images)
        remove_image(&job->images);
    json_object_put(job->description);
    client_unref(job->client);
    free(job);
}

static json_object *nodes_of(const gpc_job *job)
{
    return json_member(job->description, "nodes", json_type_array);
}

/* NULL, with the error set, if there is no such node. */
static json_object *find_node(gpc_job *job, int number)
{
    size_t count = json_length(nodes_of(job));
    if (number >= 1 && (size_t)number <= count)
        return json_object_array_get_idx(nodes_of(job), (size_t)number - 1);
    client_fail(job->client, EINVAL, "the job has no node %d: they count from 1, and it has %zu", number, count);
    return NULL;
}

static void set_or_remove(json_object *object, const char *key, const char *text)
{
    json_object_object_del(object, key);
    json_set_string(object, key, text);
}

int gpc_job_add(gpc_job *job, const char *module, const char *parameters)
{
    if (!module)
        return client_fail(job->client, EINVAL, "a node needs the name of a module");
    json_object *node = json_append_object(nodes_of(job));
    json_set_string(node, "module", module);
    json_set_string(node, "parameters", parameters);
    return 0;
}

int gpc_job_set_parameters(gpc_job *job, int node, const char *parameters)
{
    json_object *found = find_node(job, node);
    if (!found)
        return -EINVAL;
    set_or_remove(found, "parameters", parameters);
    return 0;
}

/* Takes away what the input was, and returns the node's `inputs`; NULL after an error. */
static json_object *clear_input(gpc_job *job, int number, const char *name)
{
    json_object *node = find_node(job, number);
    if (node && !name)
        client_fail(job->client, EINVAL, "an input needs a name");
    if (!node || !name)
        return NULL;
    named_input **link = &job->images;
    while (*link && ((*link)->node != number || strcmp((*link)->name, name) != 0))
        link = &(*link)->next;
    if (*link)
        remove_image(link);

    json_object *inputs = json_member(node, "inputs", json_type_object);
    if (!inputs)
        return json_add_object(node, "inputs");
    json_object_object_del(inputs, name);
    return inputs;
}

int gpc_job_set_input(gpc_job *job, int node, const char *name, gpc_image *image)
{
    if (!clear_input(job, node, name))
        return -EINVAL;
    if (!image)
        return 0;
    size_t name_size = strlen(name) + 1;
    named_input *input = malloc(sizeof *input + name_size);
    if (!input)
        return client_out_of_memory(job->client);
    *input = (named_input){.next = job->images, .node = node, .image = image_ref(image)};
    memcpy(input->name, name, name_size);
    job->images = input;
    return 0;
}

int gpc_job_link(gpc_job *job, int node, const char *name, int source)
{
    if (node >= 1 && (source < 0 || source >= node))
        return client_fail(job->client, EINVAL, "node %d can read the job's input (0) or an earlier node, not %d", node,
                           source);
    json_object *inputs = clear_input(job, node, name);
    if (!inputs)
        return -EINVAL;
    json_set_integer(inputs, name, source);
    return 0;
}

int job_describe_inputs(gpc_job *job)
{
    int result = 0;
    for (const named_input *input = job->images; input && result == 0; input = input->next) {
        json_object *inputs = json_member(find_node(job, input->node), "inputs", json_type_object);
        result = image_describe(job->client, input->image, inputs, input->name);
    }
    return result;
}

int gpc_job_set_device(gpc_job *job, const char *device)
{
    set_or_remove(job->description, "device", device);
    return 0;
}

int gpc_job_set_strict(gpc_job *job, bool strict)
{
    json_set_flag(job->description, "strict", strict);
    return 0;
}

int gpc_job_set_tile(gpc_job *job, int edge)
{
    if (edge < 0)
        return client_fail(job->client, EINVAL, "a tile's edge cannot be %d pixels", edge);
    json_object_object_del(job->description, "tile");
    if (edge > 0)
        json_set_integer(job->description, "tile", edge);
    return 0;
}

/* A gpc_statistics is the json-c array that the broker gave. */
int gpc_job_set_statistics(gpc_job *job, const gpc_statistics *statistics)
{
    json_object *copy = NULL; /* reference counts of json-c are not safe between threads */
    if (statistics && json_object_deep_copy((json_object *)statistics, &copy, NULL) < 0)
        return client_out_of_memory(job->client);
    json_set(job->description, "statistics", copy);
    return 0;
}

void gpc_statistics_free(gpc_statistics *statistics)
{
    json_object_put((json_object *)statistics);
}
