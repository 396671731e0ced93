/* gpuctl disable and gpuctl enable. */
#include "gpuctl/command.h"
#include "gpuctl/phrase.h"
#include "gpuctl/run/account.h"

static char *reason;
static gboolean until_change, for_everyone;

static unsigned flags(void)
{
    return (for_everyone ? GPC_RULE_SYSTEM : 0) | (until_change ? GPC_RULE_UNTIL_CHANGE : 0);
}

static const char *module_of(json_object *answer)
{
    return has_text(answer, "module", "all") ? "every module" : text_of(answer, "module");
}

static void print_rule(json_object *rule)
{
    g_autofree char *devices = phrase_rule_devices(rule);
    terminal_paragraph(0, "%s is disabled on %s, for %s, from the next job on.", module_of(rule), devices,
                       json_flag(rule, "system") ? "everyone" : "you");
    terminal_paragraph(0, "When the driver %schanges, %s.", *text_of(rule, "program") ? "" : "or the module ",
                       json_flag(rule, "until_change") ? "the rule ends" : "`gpuctl status` reminds you");
    terminal_paragraph(0, "Undo: `%s`", text_of(rule, "undo"));
}

static int disable(invocation *call)
{
    g_auto(subject) module = {0};
    if (!subject_find(&module, call->client, call->operands[0]))
        return EXIT_FAILURE;
    AUTO_JSON *rule = ASK(gpc_disable, call->client, module.argument, call->device, reason, flags());
    int status = command_show(call, rule, print_rule);
    if (rule && !call->json)
        account_print_reach(&module);
    return status;
}

static void print_outcome(json_object *outcome)
{
    const char *module = module_of(outcome);
    int lifted = (int)json_integer(outcome, "lifted", 0);
    bool is_held = json_length(list_of(outcome, "rules")) + json_length(list_of(outcome, "verdicts")) > 0;
    if (lifted)
        terminal_paragraph(0, "Lifted %d rule%s for %s.", lifted, plural(lifted), module);
    else
        terminal_paragraph(0, "There was no %s for %s to lift.", for_everyone ? "system rule" : "rule of yours",
                           module);
    if (is_held)
        terminal_paragraph(0, "It is still kept off a device:");
    FOR_EACH (rule, list_of(outcome, "rules"))
        phrase_print_rule(rule, 2);
    FOR_EACH (verdict, list_of(outcome, "verdicts"))
        phrase_print_verdict(verdict, 2);
}

static int enable(invocation *call)
{
    g_auto(subject) module = {0};
    if (!subject_find(&module, call->client, call->operands[0]))
        return EXIT_FAILURE;
    AUTO_JSON *outcome = ASK(gpc_enable, call->client, module.argument, call->device, flags());
    return command_show(call, outcome, print_outcome);
}

const command disable_command = {
    {"disable", "MODULE", 1, 1, "Keep a module off the GPU",
     "The module then runs on the cpu, or on another device, and the other modules stay where they are. It needs no "
     "root and no restart, and holds until `gpuctl enable`. Any of a module's names will do, and so will `all`. A "
     "module of darktable obeys under `gpuctl run`.\n\n"
     "  gpuctl disable liquify --reason 'stripes in exports'\n"
     "  gpuctl disable 'Haze Removal' --device radeon --until-change"},
    (const GOptionEntry[]){
        OPTION_TEXT("reason", 0, &reason, "TEXT", "A note that status and why show with the rule"),
        OPTION_FLAG("until-change", &until_change, "End the rule when the driver or the module changes"),
        OPTION_FLAG("system", &for_everyone, "For every user; needs authorisation"),
        OPTION_END,
    },
    .device_help = DEVICE_FILTER_HELP,
    .run = disable,
};

const command enable_command = {
    {"enable", "MODULE", 1, 1, "Undo disable",
     "`all` lifts the rule for all modules, or if there is none, every rule. A quarantine is the service's own finding "
     "and not a rule: `gpuctl verify` tests again, and lifts it if the module passes."},
    (const GOptionEntry[]){
        OPTION_FLAG("system", &for_everyone, "Lift the rule for every user; needs authorisation"),
        OPTION_END,
    },
    .device_help = DEVICE_FILTER_HELP,
    .run = enable,
};
