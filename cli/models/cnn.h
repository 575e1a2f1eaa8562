/* A small convolutional image classifier. */
#ifndef AMPKIT_CLI_CNN_H
#define AMPKIT_CLI_CNN_H

#include "models/model.h"

extern const model_def cnn_model;

#endif
