/* A tokenizer in the manner of Llama 2's, with a few merges and a chat template. */
#ifndef AMPKIT_TESTS_SMALL_TOKENIZER_H
#define AMPKIT_TESTS_SMALL_TOKENIZER_H

#include <ampkit/train.h>

#include <stdio.h>

/* A byte that has no token of its own has its value for an id. */
enum { BOS = 256, EOS = 257, SMALL_VOCABULARY = 267 };

static inline amp_tokenizer *small_tokenizer(void)
{
    char bytes[256 * sizeof "\"<0xFF>\":255,"], json[2 * sizeof bytes];
    for (int byte = 0, used = 0; byte < 256; byte++)
        used += snprintf(bytes + used, sizeof bytes - (size_t)used, "\"<0x%02X>\":%d,", byte, byte);
    snprintf(json, sizeof json,
             "{'added_tokens':[{'id':256,'content':'<s>','special':true,'normalized':false},"
             "{'id':257,'content':'</s>','special':true,'normalized':false}],"
             "'normalizer':{'type':'Sequence','normalizers':[{'type':'Prepend','prepend':'▁'},"
             "{'type':'Replace','pattern':{'String':' '},'content':'▁'}]},"
             "'post_processor':{'type':'TemplateProcessing','single':["
             "{'SpecialToken':{'id':'<s>','type_id':0}},{'Sequence':{'id':'A','type_id':0}}],"
             "'special_tokens':{'<s>':{'id':'<s>','ids':[256],'tokens':['<s>']}}},"
             "'decoder':{'type':'Sequence','decoders':[{'type':'Replace','pattern':{'String':'▁'},"
             "'content':' '},{'type':'ByteFallback'},{'type':'Fuse'}]},"
             "'model':{'type':'BPE','byte_fallback':true,'vocab':{%s'<s>':256,'</s>':257,'▁':258,"
             "'a':259,'b':260,'▁a':261,'ab':262,'b▁':263,'▁▁':264,'bb':265,'▁ab':266},"
             "'merges':['▁ ▁','b b','▁ a','▁a b','a b','b ▁']}}",
             bytes);
    for (char *next = json; *next; next++)
        *next = (char)(*next == '\'' ? '"' : *next);
    return amp_tokenizer_new(json,
                             "{\"bos_token\":\"<s>\",\"eos_token\":\"</s>\",\"chat_template\":\""
                             "{% if tools %}{{ tools | tojson }}{% endif %}{{ note }}"
                             "{% for m in messages %}[{{ m.role }}]{{ m.content }}"
                             "{% if 'name' in m %}!{% endif %}</s>{% endfor %}"
                             "{% if add_generation_prompt %}[assistant]{% endif %}\"}");
}

#endif
