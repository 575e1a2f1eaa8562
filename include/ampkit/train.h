/* libampkit-train: models, tokenizers, data, training, generation and export. The rules of core.h
 * hold here too. Link with `pkg-config ampkit-train`, or CMake's ampkit::train. */
#ifndef AMPKIT_TRAIN_H
#define AMPKIT_TRAIN_H

#include <ampkit/ampkit.h>
#include <ampkit/chat.h>
#include <ampkit/data.h>
#include <ampkit/export.h>
#include <ampkit/generate.h>
#include <ampkit/hub.h>
#include <ampkit/model.h>
#include <ampkit/precision.h>
#include <ampkit/text.h>
#include <ampkit/tokenizer.h>
#include <ampkit/trainer.h>

#endif
