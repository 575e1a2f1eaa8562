<abi-corpus version='2.1'>
  <elf-variable-symbols>
    <elf-symbol name='abi_amp_abs' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_activation' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_adam' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_adamw' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_adamw8bit' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_adamw_launch' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_add' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_add_inplace' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_add_scaled' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_add_scaled_inplace' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_algorithm' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_algorithm_name' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_apply' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_argmax' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_array' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_attention_launch' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_attention_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_attention_options_init' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_audit_get_result' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_audit_json' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_audit_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_audit_options_init' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_audit_result' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_audit_run' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_audit_summary' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_autocast_begin' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_autocast_begin_from' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_autocast_begin_with' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_autocast_capture' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_autocast_end' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_autocast_explain' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_autocast_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_autocast_options_init' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_autocast_resolve' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_avg_pool2d' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_backend' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_backend_attach' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_backend_device' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_backend_flag' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_backend_get' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_backend_init' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_backend_load' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_backend_module' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_backward_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_backward_options_init' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_backward_with' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_batch_norm' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_batch_norm_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_batch_norm_options_init' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_batch_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_batch_options_init' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_binary_cross_entropy' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_binary_cross_entropy_weighted' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_binary_cross_entropy_with_logits' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_binary_cross_entropy_with_logits_weighted' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_bmm' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_buffer' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_cast' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_cast_stochastic' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_cat' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_causal_variant' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_channel_launch' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_chat_encode' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_chat_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_chat_options_init' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_chat_render' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_chat_template_new' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_checkpoint' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_clear_autocast_cache' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_clip_grad_norm' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_clip_grad_norm_with' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_clip_grad_value' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_clip_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_clip_options_init' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_clone' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_comm_adopt' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_comm_all_reduce' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_comm_barrier' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_comm_broadcast' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_comm_check_same' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_comm_get_info' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_comm_info' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_comm_op' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_comm_rank' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_comm_size' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_comm_world' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_compile' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_config_get_info' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_config_info' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_config_load' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_config_parse' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_context_needs_grad' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_context_return' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_context_save' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_context_saved' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_contiguous' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_conv2d' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_conv2d_launch' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_conv2d_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_conv2d_options_init' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_copy' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_copy_launch' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_cos' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_cross_entropy' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_cross_entropy_launch' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_cross_entropy_weighted' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_cross_entropy_with' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_custom_bwd' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_custom_fwd' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_data_kind' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_dataset_batch' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_dataset_batch_count' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_dataset_batch_rows' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_dataset_batch_targets' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_dataset_example' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_dataset_format_name' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_dataset_get_info' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_dataset_info' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_dataset_open' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_dataset_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_dataset_options_init' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_dataset_random' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_decoder_finish' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_decoder_new' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_decoder_push' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_default_generator' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_dequantize' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_detach' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_device_description' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_device_type_get_info' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_device_type_info' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_device_type_name' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_device_type_register' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_div' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_div_inplace' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_dropout' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_dtype' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_dtype_get_limits' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_dtype_is_floating' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_dtype_limits' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_dtype_name' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_dtype_size' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_embedding' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_embedding_padded' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_empty' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_encode_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_encode_options_init' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_eq' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_error_clear' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_error_code' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_error_message' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_error_set' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_error_stuck' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_evaluate' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_evaluation' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_event' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_event_kind' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_exp' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_expand' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_explanation' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_export_check' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_export_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_export_options_init' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_eye' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_file_data' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_file_decode_text' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_file_read' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_file_size' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_fill' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_fill_normal' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_fill_uniform' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_finding' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_finding_kind' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_float8_cast' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_float8_cast_launch' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_float8_config' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_float8_config_check' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_float8_config_init' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_float8_config_set_recipe' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_float8_convert' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_float8_linear' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_float8_operand' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_float8_quantize' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_float8_quantize_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_float8_quantize_options_init' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_float8_recipe_name' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_float8_scaling' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_forward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_forward_with' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_from_data' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_from_dlpack' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_from_dlpack_unversioned' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_from_storage' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_full' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_function' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_function_init' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_gather' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_ge' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_gelu' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_gelu_tanh' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_generate' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_generate_from_tokens' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_generate_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_generate_options_init' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_generation' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_generator_get_state' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_generator_new' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_generator_set_state' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_get_autocast_dtype' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_get_autocast_matmul_mode' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_get_grad' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_get_num_threads' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_grad' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_graph_call' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_graph_format' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_graph_get_trace' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_graph_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_graph_options_init' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_graph_print' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_graph_trace_count' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_gt' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_handle' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_handle_check' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_handle_new' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_heads' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_heads_dense' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_host_get_info' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_host_info' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_hub_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_hub_options_init' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_hub_part' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_hub_resolve' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_images' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_images_nchw' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_images_nhwc' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_index' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_index_put' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_instruction' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_is_autocast_available' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_is_autocast_cache_enabled' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_is_autocast_enabled' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_is_grad_enabled' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_is_leaf' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_is_none' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_is_tracing' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_item' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_layer_norm' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_layer_norm_launch' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_le' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_linear' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_linear_cross_entropy' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_linear_cross_entropy_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_linear_cross_entropy_options_init' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_linear_grads' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_list_append' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_list_count' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_list_find' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_list_find_optional' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_list_name' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_list_new' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_list_tensor' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_list_to' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_log' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_log_softmax' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_lora_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_lora_options_init' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_loss_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_loss_options_init' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_lt' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_manual_seed' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_masked_fill' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_matmul' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_matmul_engine_count' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_matmul_engine_stats' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_matmul_get_engine_stats' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_matmul_get_stats' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_matmul_launch' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_matmul_mode' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_matmul_operand' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_matmul_role' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_matmul_stats' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_matrix' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_matrix_dense' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_matrix_transposed' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_max' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_max_dims' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_max_pool2d' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_max_with_indices' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_maximum' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_mean' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_mean_dims' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_memory_empty_cache' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_memory_get_stats' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_memory_reset_peak' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_memory_stats' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_metric' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_minimum' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_model_add_lora' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_model_audit' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_model_config' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_model_device' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_model_export' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_model_export_with' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_model_forward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_model_from_pretrained' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_model_get_info' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_model_info' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_model_load_weights' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_model_loss' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_model_metadata' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_model_module' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_model_new' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_model_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_model_options_init' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_model_state' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_model_tokenizer' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_model_type_name' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_module_add_buffer' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_module_add_child' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_module_add_parameter' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_module_buffer' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_module_child' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_module_def' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_module_def_init' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_module_enter' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_module_get_state' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_module_is_training' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_module_leave' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_module_linear' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_module_linear_cross_entropy' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_module_mark_linear' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_module_new' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_module_parameter' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_module_parameters' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_module_quantized_linear' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_module_remove_parameter' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_module_set_checkpointed' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_module_set_state' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_module_set_training' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_module_to' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_monitor_begin' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_monitor_end' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_monitor_finding_count' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_monitor_get_finding' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_monitor_json' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_monitor_new' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_monitor_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_monitor_options_init' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_monitor_record' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_monitor_record_metric' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_monitor_summary' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_monitor_watch_next' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_mse_loss' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_mse_loss_with' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_mul' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_mul_inplace' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_multinomial' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_narrow' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_ne' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_neg' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_nn_avg_pool2d' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_nn_batch_norm' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_nn_conv2d' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_nn_dropout' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_nn_embedding' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_nn_flatten' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_nn_gelu' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_nn_gelu_tanh' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_nn_layer_norm' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_nn_linear' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_nn_log_softmax' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_nn_max_pool2d' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_nn_relu' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_nn_rms_norm' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_nn_sequential' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_nn_sigmoid' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_nn_silu' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_nn_softmax' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_nn_tanh' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_no_grad_begin' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_no_grad_end' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_none' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_opcode' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_optimizer_add_group' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_optimizer_adopt_state' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_optimizer_get_lr' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_optimizer_get_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_optimizer_get_schedule' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_optimizer_get_state' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_optimizer_last_step_skipped' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_optimizer_new' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_optimizer_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_optimizer_options_init' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_optimizer_set_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_optimizer_set_schedule' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_optimizer_set_state' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_optimizer_share_state' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_optimizer_step' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_optimizer_step_count' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_optimizer_zero_grad' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_optional_symbol' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_options_read' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_options_write' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_outer' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_outline' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_outline_init' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_override_audited_begin' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_override_begin' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_override_end' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_override_function_begin' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_override_module_begin' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_path_lock_new' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_permute' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_plan' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_plan_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_plan_options_init' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_pointwise_launch' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_policy' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_policy_lookup' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_policy_register' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_policy_source' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_pool2d_launch' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_pool2d_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_pool2d_options_init' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_pow' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_precision_get_info' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_precision_info' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_precision_name' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_quantize' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_quantize_launch' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_quantize_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_quantize_options_init' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_quantized' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_quantized_linear' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_rand' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_randn' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_random_launch' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_randperm' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_raw_activation' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_raw_activation_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_raw_adamw' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_raw_adamw_group' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_raw_adamw_group_init' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_raw_adamw_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_raw_adamw_options_init' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_raw_adamw_parameter' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_raw_attention' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_raw_attention_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_raw_attention_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_raw_attention_options_init' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_raw_cast' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_raw_conv2d' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_raw_conv2d_grad_input' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_raw_conv2d_grad_weight' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_raw_conv2d_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_raw_conv2d_options_init' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_raw_dropout' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_raw_float8_cast' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_raw_linear_cross_entropy' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_raw_linear_cross_entropy_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_raw_linear_cross_entropy_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_raw_linear_cross_entropy_options_init' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_raw_matmul' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_raw_matmul_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_raw_matmul_options_init' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_raw_matmul_packed' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_raw_norm' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_raw_norm_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_raw_norm_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_raw_norm_options_init' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_raw_pack' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_raw_rope' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_raw_rope_backward' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_raw_scaler_get_scale' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_raw_scaler_get_state' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_raw_scaler_new' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_raw_scaler_set_state' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_raw_scaler_unscale' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_raw_scaler_update' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_raw_unscale' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_recipe_convert' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_recipe_linear' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_recipe_linear_cross_entropy' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_recipe_name' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_recipe_remove' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_reduce_launch' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_reducer' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_reduction' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_release' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_relu' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_replacement_commit' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_replacement_new' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_replacement_write' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_replica_exchange' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_replica_new' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_replica_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_replica_options_init' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_replica_replace_buffer' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_replica_set_accumulating' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_replica_set_samples' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_replica_shard_optimizer' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_report_save' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_requires_grad' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_reshape' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_retain' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_rms_norm' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_rope' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_rows_launch' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_run_callback' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_safetensors_check_writable' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_safetensors_count' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_safetensors_get_info' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_safetensors_load' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_safetensors_metadata' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_safetensors_name' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_safetensors_open' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_safetensors_read' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_safetensors_save' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_safetensors_save_from' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_saved_run_open' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_saved_run_setting' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_scalar' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_scalar_int' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_scale_mode' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_scaled_dot_product_attention' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_scaled_matmul' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_scaler_get_scale' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_scaler_get_state' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_scaler_is_enabled' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_scaler_last_step_applied' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_scaler_new' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_scaler_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_scaler_options_init' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_scaler_scale' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_scaler_set_state' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_scaler_state' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_scaler_step' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_scaler_unscale' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_scaler_update' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_scaler_update_to' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_schedule' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_schedule_init' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_scope_begin' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_scope_end' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_scope_return' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_set_autocast_cache_enabled' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_set_autocast_dtype' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_set_autocast_enabled' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_set_data' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_set_grad' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_set_grad_enabled' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_set_num_threads' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_set_requires_grad' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_set_warning_handler' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_sgd' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_sigmoid' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_silu' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_sin' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_slice' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_softmax' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_softmax_launch' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_split' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_split_kind' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_sqrt' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_stack' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_status' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_stored_tensor_info' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_stream_open' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_stream_read' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_stream_read_at' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_stream_size' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_strided' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_sub' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_sub_inplace' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_sum' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_sum_dims' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_swiglu' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_switch' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_synchronize' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_tanh' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_task' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_tensor_data' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_tensor_device' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_tensor_dtype' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_tensor_is_contiguous' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_tensor_mutable_data' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_tensor_ndim' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_tensor_numel' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_tensor_read' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_tensor_shape' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_tensor_strides' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_text_data' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_text_size' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_to_device' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_to_dlpack' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_to_dlpack_unversioned' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_tokenizer_config' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_tokenizer_decode' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_tokenizer_encode' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_tokenizer_get_info' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_tokenizer_info' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_tokenizer_json' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_tokenizer_load' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_tokenizer_new' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_tokenizer_none' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_tokenizer_open' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_topk' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_torch_clone' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_torch_contiguous' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_torch_get_layout' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_torch_layout' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_torch_reshape' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_torch_storage' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_trace_abandon' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_trace_info' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_trainer_check' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_trainer_get_result' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_trainer_new' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_trainer_options' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_trainer_options_init' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_trainer_plan' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_trainer_result' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_trainer_run' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_training_state' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_training_state_init' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_training_state_load' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_training_state_save' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_transpose' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_unscale_launch' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_version' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_view' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_warn' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_warning' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_weight_format_name' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_where' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_window' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_window_axis' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='abi_amp_zeros' size='8' type='object-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
  </elf-variable-symbols>
  <abi-instr address-size='64' path='&lt;stdin&gt;' language='LANG_C11'>
    <array-type-def dimensions='1' type-id='a1dd76e1' size-in-bits='768' id='f3227bbe'>
      <subrange length='2' type-id='f0981eeb' id='52efc4ef'/>
    </array-type-def>
    <type-decl name='bool' size-in-bits='8' id='c894953d'/>
    <type-decl name='char' size-in-bits='8' id='a84c031d'/>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='1056' id='b1823d3b'>
      <subrange length='132' type-id='f0981eeb' id='ee27f4a3'/>
    </array-type-def>
    <type-decl name='double' size-in-bits='64' id='a0eb0f08'/>
    <array-type-def dimensions='1' type-id='a0eb0f08' size-in-bits='512' id='a9ead23a'>
      <subrange length='8' type-id='f0981eeb' id='56e0c0b1'/>
    </array-type-def>
    <enum-decl name='amp_activation' id='6269059b'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='AMP_ACTIVATION_SILU' value='0'/>
      <enumerator name='AMP_ACTIVATION_GELU' value='1'/>
      <enumerator name='AMP_ACTIVATION_GELU_TANH' value='2'/>
    </enum-decl>
    <enum-decl name='amp_algorithm' id='da5ae7b0'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='AMP_SGD' value='0'/>
      <enumerator name='AMP_ADAM' value='1'/>
      <enumerator name='AMP_ADAMW' value='2'/>
      <enumerator name='AMP_ADAMW8BIT' value='3'/>
    </enum-decl>
    <enum-decl name='amp_backend_flag' id='276a7154'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='AMP_BACKEND_HOST_MEMORY' value='1'/>
      <enumerator name='AMP_BACKEND_FLOAT64' value='2'/>
      <enumerator name='AMP_BACKEND_FLOAT8' value='4'/>
      <enumerator name='AMP_BACKEND_LOOKUP' value='8'/>
      <enumerator name='AMP_BACKEND_PACKING' value='16'/>
      <enumerator name='AMP_BACKEND_SIN' value='32'/>
      <enumerator name='AMP_BACKEND_NARROW_INTEGERS' value='64'/>
      <enumerator name='AMP_BACKEND_MICROSCALING' value='128'/>
    </enum-decl>
    <enum-decl name='amp_causal_variant' id='5a2b8244'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='AMP_CAUSAL_UPPER_LEFT' value='0'/>
      <enumerator name='AMP_CAUSAL_LOWER_RIGHT' value='1'/>
    </enum-decl>
    <enum-decl name='amp_comm_op' id='b329a17f'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='AMP_COMM_SUM' value='0'/>
      <enumerator name='AMP_COMM_MEAN' value='1'/>
      <enumerator name='AMP_COMM_MIN' value='2'/>
      <enumerator name='AMP_COMM_MAX' value='3'/>
    </enum-decl>
    <enum-decl name='amp_data_kind' id='38b8d06e'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='AMP_DATA_FEATURES' value='0'/>
      <enumerator name='AMP_DATA_BYTES' value='1'/>
      <enumerator name='AMP_DATA_TOKENS' value='2'/>
      <enumerator name='AMP_DATA_EXAMPLES' value='3'/>
    </enum-decl>
    <enum-decl name='amp_dtype' id='a9b0ae3d'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='AMP_DTYPE_DEFAULT' value='0'/>
      <enumerator name='AMP_FLOAT32' value='1'/>
      <enumerator name='AMP_BFLOAT16' value='2'/>
      <enumerator name='AMP_FLOAT16' value='3'/>
      <enumerator name='AMP_FLOAT64' value='4'/>
      <enumerator name='AMP_INT64' value='5'/>
      <enumerator name='AMP_BOOL' value='6'/>
      <enumerator name='AMP_FLOAT8_E4M3FN' value='7'/>
      <enumerator name='AMP_FLOAT8_E5M2' value='8'/>
      <enumerator name='AMP_FLOAT8_E4M3FNUZ' value='9'/>
      <enumerator name='AMP_FLOAT8_E5M2FNUZ' value='10'/>
      <enumerator name='AMP_INT8' value='11'/>
      <enumerator name='AMP_UINT8' value='12'/>
      <enumerator name='AMP_INT16' value='13'/>
      <enumerator name='AMP_UINT16' value='14'/>
      <enumerator name='AMP_INT32' value='15'/>
      <enumerator name='AMP_UINT32' value='16'/>
      <enumerator name='AMP_FLOAT8_E8M0FNU' value='17'/>
      <enumerator name='AMP_FLOAT4_E2M1FN_X2' value='18'/>
    </enum-decl>
    <enum-decl name='amp_event_kind' id='e40addbc'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='AMP_EVENT_BEGIN' value='0'/>
      <enumerator name='AMP_EVENT_STEP' value='1'/>
      <enumerator name='AMP_EVENT_VALIDATION' value='2'/>
      <enumerator name='AMP_EVENT_SAVE' value='3'/>
      <enumerator name='AMP_EVENT_END' value='4'/>
    </enum-decl>
    <enum-decl name='amp_finding_kind' id='6765bbe3'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='AMP_FINDING_DATA' value='0'/>
      <enumerator name='AMP_FINDING_WEIGHTS' value='1'/>
      <enumerator name='AMP_FINDING_FORWARD_OVERFLOW' value='2'/>
      <enumerator name='AMP_FINDING_BACKWARD_OVERFLOW' value='3'/>
      <enumerator name='AMP_FINDING_INVALID_OPERATION' value='4'/>
      <enumerator name='AMP_FINDING_UNDERFLOW' value='5'/>
      <enumerator name='AMP_FINDING_LOST_UPDATES' value='6'/>
      <enumerator name='AMP_FINDING_FLOAT8_CLIPPED' value='7'/>
      <enumerator name='AMP_FINDING_FLOAT8_FLUSHED' value='8'/>
      <enumerator name='AMP_FINDING_QUANTIZATION_ERROR' value='9'/>
    </enum-decl>
    <enum-decl name='amp_float8_scaling' id='7600fab7'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='AMP_SCALING_DISABLED' value='0'/>
      <enumerator name='AMP_SCALING_TENSORWISE' value='1'/>
      <enumerator name='AMP_SCALING_AXISWISE' value='2'/>
    </enum-decl>
    <enum-decl name='amp_graph_format' id='0b8620d9'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='AMP_GRAPH_TEXT' value='0'/>
      <enumerator name='AMP_GRAPH_DOT' value='1'/>
    </enum-decl>
    <enum-decl name='amp_hub_part' id='96dd8632'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='AMP_HUB_CONFIG' value='1'/>
      <enumerator name='AMP_HUB_TOKENIZER' value='2'/>
      <enumerator name='AMP_HUB_WEIGHTS' value='4'/>
    </enum-decl>
    <enum-decl name='amp_matmul_mode' id='ab2c2073'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='AMP_MATMUL_DEFAULT' value='0'/>
      <enumerator name='AMP_MATMUL_EXACT' value='1'/>
      <enumerator name='AMP_MATMUL_FAST' value='2'/>
      <enumerator name='AMP_MATMUL_INT8' value='3'/>
      <enumerator name='AMP_MATMUL_INT8_BACKWARD' value='4'/>
    </enum-decl>
    <enum-decl name='amp_matmul_role' id='820df430'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='AMP_MATMUL_FORWARD' value='0'/>
      <enumerator name='AMP_MATMUL_GRAD_INPUT' value='1'/>
      <enumerator name='AMP_MATMUL_GRAD_WEIGHT' value='2'/>
    </enum-decl>
    <enum-decl name='amp_metric' id='af103e3f'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='AMP_METRIC_VALIDATION_LOSS' value='0'/>
      <enumerator name='AMP_METRIC_LEARNING_RATE' value='1'/>
      <enumerator name='AMP_METRIC_STEP_MS' value='2'/>
    </enum-decl>
    <enum-decl name='amp_opcode' id='2028cb29'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='AMP_OP_CONSTANT' value='0'/>
      <enumerator name='AMP_OP_INDEX' value='1'/>
      <enumerator name='AMP_OP_ADD' value='2'/>
      <enumerator name='AMP_OP_SUB' value='3'/>
      <enumerator name='AMP_OP_MUL' value='4'/>
      <enumerator name='AMP_OP_DIV' value='5'/>
      <enumerator name='AMP_OP_MUL_ADD' value='6'/>
      <enumerator name='AMP_OP_NEG' value='7'/>
      <enumerator name='AMP_OP_ABS' value='8'/>
      <enumerator name='AMP_OP_MAX' value='9'/>
      <enumerator name='AMP_OP_MIN' value='10'/>
      <enumerator name='AMP_OP_EQUAL' value='11'/>
      <enumerator name='AMP_OP_LESS' value='12'/>
      <enumerator name='AMP_OP_LESS_EQUAL' value='13'/>
      <enumerator name='AMP_OP_SELECT' value='14'/>
      <enumerator name='AMP_OP_SQRT' value='15'/>
      <enumerator name='AMP_OP_EXP' value='16'/>
      <enumerator name='AMP_OP_LOG' value='17'/>
      <enumerator name='AMP_OP_COS' value='18'/>
      <enumerator name='AMP_OP_POW' value='19'/>
      <enumerator name='AMP_OP_TO_FLOAT32' value='20'/>
      <enumerator name='AMP_OP_TANH' value='21'/>
      <enumerator name='AMP_OP_ERFC' value='22'/>
      <enumerator name='AMP_OP_LOG1P' value='23'/>
      <enumerator name='AMP_OP_TO_BFLOAT16' value='24'/>
      <enumerator name='AMP_OP_TO_FLOAT16' value='25'/>
      <enumerator name='AMP_OP_ROUND_STOCHASTIC' value='26'/>
      <enumerator name='AMP_OP_LOOKUP' value='27'/>
      <enumerator name='AMP_OP_SIN' value='28'/>
    </enum-decl>
    <enum-decl name='amp_policy' id='278c20f5'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='AMP_POLICY_NONE' value='0'/>
      <enumerator name='AMP_POLICY_LOWER' value='1'/>
      <enumerator name='AMP_POLICY_FP32' value='2'/>
      <enumerator name='AMP_POLICY_FP32_SET_DTYPE' value='3'/>
      <enumerator name='AMP_POLICY_PROMOTE' value='4'/>
      <enumerator name='AMP_POLICY_BANNED' value='5'/>
    </enum-decl>
    <enum-decl name='amp_policy_source' id='a1a39f73'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='AMP_SOURCE_DISABLED' value='0'/>
      <enumerator name='AMP_SOURCE_UNLISTED' value='1'/>
      <enumerator name='AMP_SOURCE_TABLE' value='2'/>
      <enumerator name='AMP_SOURCE_OP_OVERRIDE' value='3'/>
      <enumerator name='AMP_SOURCE_MODULE_OVERRIDE' value='4'/>
    </enum-decl>
    <enum-decl name='amp_reducer' id='41286625'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='AMP_REDUCE_SUM' value='0'/>
      <enumerator name='AMP_REDUCE_SUM_SQUARES' value='1'/>
      <enumerator name='AMP_REDUCE_MAX' value='2'/>
      <enumerator name='AMP_REDUCE_ARGMAX' value='3'/>
    </enum-decl>
    <enum-decl name='amp_reduction' id='2c2caaec'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='AMP_REDUCTION_MEAN' value='0'/>
      <enumerator name='AMP_REDUCTION_SUM' value='1'/>
      <enumerator name='AMP_REDUCTION_NONE' value='2'/>
    </enum-decl>
    <enum-decl name='amp_scale_mode' id='1866c1ff'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='AMP_SCALE_RCEIL' value='0'/>
      <enumerator name='AMP_SCALE_FLOOR' value='1'/>
      <enumerator name='AMP_SCALE_CEIL' value='2'/>
      <enumerator name='AMP_SCALE_EVEN' value='3'/>
    </enum-decl>
    <enum-decl name='amp_split_kind' id='94ef4934'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='AMP_SPLIT_TRAIN' value='0'/>
      <enumerator name='AMP_SPLIT_VALIDATION' value='1'/>
    </enum-decl>
    <enum-decl name='amp_status' id='85ca6765'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='AMP_OK' value='0'/>
      <enumerator name='AMP_ERR_ARGUMENT' value='1'/>
      <enumerator name='AMP_ERR_SHAPE' value='2'/>
      <enumerator name='AMP_ERR_DTYPE' value='3'/>
      <enumerator name='AMP_ERR_DEVICE' value='4'/>
      <enumerator name='AMP_ERR_INDEX' value='5'/>
      <enumerator name='AMP_ERR_STATE' value='6'/>
      <enumerator name='AMP_ERR_MEMORY' value='7'/>
      <enumerator name='AMP_ERR_UNSUPPORTED' value='8'/>
      <enumerator name='AMP_ERR_OVERFLOW' value='9'/>
      <enumerator name='AMP_ERR_CALLBACK' value='10'/>
      <enumerator name='AMP_ERR_IO' value='11'/>
      <enumerator name='AMP_ERR_FORMAT' value='12'/>
    </enum-decl>
    <enum-decl name='amp_switch' id='9e019703'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='AMP_INHERIT' value='0'/>
      <enumerator name='AMP_ON' value='1'/>
      <enumerator name='AMP_OFF' value='2'/>
    </enum-decl>
    <enum-decl name='amp_task' id='266a38b2'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='AMP_TASK_LANGUAGE_MODEL' value='0'/>
      <enumerator name='AMP_TASK_CLASSIFICATION' value='1'/>
      <enumerator name='AMP_TASK_REGRESSION' value='2'/>
    </enum-decl>
    <enum-decl name='amp_warning' id='dbcd3e35'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='AMP_WARNING_USAGE' value='0'/>
      <enumerator name='AMP_WARNING_DEPRECATED' value='1'/>
    </enum-decl>
    <type-decl name='float' size-in-bits='32' id='a6c45d85'/>
    <type-decl name='int' size-in-bits='32' id='95e97e5e'/>
    <array-type-def dimensions='1' type-id='9da381c4' size-in-bits='128' id='eded4775'>
      <subrange length='2' type-id='f0981eeb' id='52efc4ef'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='9da381c4' size-in-bits='256' id='e9de369f'>
      <subrange length='4' type-id='f0981eeb' id='16fe7105'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='9da381c4' size-in-bits='512' id='e9d3a943'>
      <subrange length='8' type-id='f0981eeb' id='56e0c0b1'/>
    </array-type-def>
    <type-decl name='long int' size-in-bits='64' id='95e97e5f'/>
    <type-decl name='signed char' size-in-bits='8' id='28577a57'/>
    <class-decl name='amp_adamw_launch' size-in-bits='2560' is-struct='yes' visibility='default' id='54ed5b74'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='count' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='weight' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='grad' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='exp_avg' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='exp_avg_sq' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='scales' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1088'>
        <var-decl name='correction' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1280'>
        <var-decl name='steps' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1472'>
        <var-decl name='lr' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1664'>
        <var-decl name='grad_factor' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1856'>
        <var-decl name='skip' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2048'>
        <var-decl name='weight_decay' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2112'>
        <var-decl name='beta1' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2176'>
        <var-decl name='beta2' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2240'>
        <var-decl name='eps' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2304'>
        <var-decl name='seed' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2368'>
        <var-decl name='position' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2432'>
        <var-decl name='maximize' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2440'>
        <var-decl name='stochastic_rounding' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2496'>
        <var-decl name='first_index' type-id='9da381c4' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_array' size-in-bits='192' is-struct='yes' visibility='default' id='91b3975b'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='data' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='dtype' type-id='e7538469' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='count' type-id='9da381c4' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_attention_launch' size-in-bits='3584' is-struct='yes' visibility='default' id='ce2d7f46'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='stack' type-id='505bed1a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='stack_ndim' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='causal' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='queries' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='keys' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='depth' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='value_depth' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='scale' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='q' type-id='3d74a51a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='k' type-id='3d74a51a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1024'>
        <var-decl name='v' type-id='3d74a51a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1280'>
        <var-decl name='mask' type-id='3d74a51a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1536'>
        <var-decl name='out' type-id='3d74a51a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1792'>
        <var-decl name='row_max' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1984'>
        <var-decl name='inverse_sum' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2176'>
        <var-decl name='grad_out' type-id='3d74a51a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2432'>
        <var-decl name='grad_q' type-id='3d74a51a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2688'>
        <var-decl name='grad_k' type-id='3d74a51a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2944'>
        <var-decl name='grad_v' type-id='3d74a51a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='3200'>
        <var-decl name='mode' type-id='62f9ad17' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='3264'>
        <var-decl name='group' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='3328'>
        <var-decl name='diagonal' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='3392'>
        <var-decl name='dropout' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='3456'>
        <var-decl name='seed' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='3520'>
        <var-decl name='position' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_attention_options' size-in-bits='448' is-struct='yes' visibility='default' id='02791c05'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='mask' type-id='4266ab73' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='scale' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='causal' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='200'>
        <var-decl name='enable_gqa' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='dropout' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='causal_variant' type-id='95d648d0' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='first_key' type-id='4266ab73' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_audit_options' size-in-bits='320' is-struct='yes' visibility='default' id='9af6cbe0'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='dtype' type-id='e7538469' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='tolerance' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='function' type-id='4687437f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='outline' type-id='ba048bc3' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_audit_result' size-in-bits='768' is-struct='yes' visibility='default' id='a04a9a47'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='output_error' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='gradient_error' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='overridden_output_error' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='overridden_gradient_error' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='overrides' type-id='13956559' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='override_count' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='within_tolerance' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='unquantized' type-id='13956559' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='unquantized_count' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='unquantized_output_error' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='unquantized_gradient_error' type-id='a0eb0f08' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_autocast_options' size-in-bits='192' is-struct='yes' visibility='default' id='b5177627'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='dtype' type-id='e7538469' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='matmul' type-id='62f9ad17' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='cache_enabled' type-id='a393a2ff' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='enabled' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_backend' size-in-bits='2752' is-struct='yes' visibility='default' id='44fe948e'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='version' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='device_count' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='flags' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='description' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='isa' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='context' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='allocate' type-id='b81f8492' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='deallocate' type-id='9c4cfffa' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='upload' type-id='225b4371' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='download' type-id='74f94fc3' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='synchronize' type-id='f68aff4e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='copy' type-id='455160c9' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='pointwise' type-id='0ee2dba4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='reduce' type-id='34f78bc2' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='matmul' type-id='4c6bb850' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='960'>
        <var-decl name='random' type-id='df5632f7' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1024'>
        <var-decl name='gather' type-id='ea904c35' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1088'>
        <var-decl name='scatter_add' type-id='ea904c35' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1152'>
        <var-decl name='empty_cache' type-id='369acd60' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1216'>
        <var-decl name='describe' type-id='d112309d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1280'>
        <var-decl name='unscale' type-id='612c973d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1344'>
        <var-decl name='conv2d' type-id='0de70144' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1408'>
        <var-decl name='conv2d_filter_grad' type-id='0de70144' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1472'>
        <var-decl name='pool2d' type-id='cb976840' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1536'>
        <var-decl name='pool2d_backward' type-id='cb976840' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1600'>
        <var-decl name='channel_sums' type-id='09defc29' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1664'>
        <var-decl name='channel_affine' type-id='09defc29' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1728'>
        <var-decl name='cross_entropy' type-id='db27797c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1792'>
        <var-decl name='cross_entropy_backward' type-id='db27797c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1856'>
        <var-decl name='softmax' type-id='794a0de8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1920'>
        <var-decl name='softmax_backward' type-id='794a0de8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1984'>
        <var-decl name='layer_norm' type-id='ac22bef4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2048'>
        <var-decl name='layer_norm_backward' type-id='ac22bef4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2112'>
        <var-decl name='attention' type-id='f60c34e0' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2176'>
        <var-decl name='attention_backward' type-id='f60c34e0' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2240'>
        <var-decl name='quantize' type-id='9c0dfadf' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2304'>
        <var-decl name='fused_matmul' type-id='4c6bb850' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2368'>
        <var-decl name='float8_cast' type-id='1a2396d2' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2432'>
        <var-decl name='general_attention' type-id='f60c34e0' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2496'>
        <var-decl name='general_attention_backward' type-id='f60c34e0' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2560'>
        <var-decl name='general_conv2d' type-id='0de70144' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2624'>
        <var-decl name='general_conv2d_filter_grad' type-id='0de70144' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2688'>
        <var-decl name='adamw' type-id='8fbce96a' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_backend_device' size-in-bits='128' is-struct='yes' visibility='default' id='72aee2c9'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='context' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='index' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_backend_module' size-in-bits='320' is-struct='yes' visibility='default' id='e11c9e8f'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='version' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='autocast_dtype' type-id='e7538469' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='device_type' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='policies_like' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='open' type-id='43e89ab5' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_backward_options' size-in-bits='192' is-struct='yes' visibility='default' id='5bf699c6'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='gradient' type-id='4266ab73' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='retain_graph' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='136'>
        <var-decl name='create_graph' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='144'>
        <var-decl name='allow_unused' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_batch_norm_options' size-in-bits='320' is-struct='yes' visibility='default' id='94512574'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='momentum' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='eps' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='num_batches_tracked' type-id='4266ab73' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='cumulative' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='264'>
        <var-decl name='affine' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='272'>
        <var-decl name='track_running_stats' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_batch_options' size-in-bits='448' is-struct='yes' visibility='default' id='1514979f'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='split' type-id='acc5cdc8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='batch_size' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='seed' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='first_row' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='rows' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='device' type-id='80f4b756' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_buffer' size-in-bits='192' is-struct='yes' visibility='default' id='164b4024'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='handle' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='offset' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='dtype' type-id='e7538469' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_channel_launch' size-in-bits='1984' is-struct='yes' visibility='default' id='30567301'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='outer' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='channels' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='inner' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='x' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='grad' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='center' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='sums' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1024'>
        <var-decl name='products' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1216'>
        <var-decl name='y' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1408'>
        <var-decl name='scale' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1600'>
        <var-decl name='shift' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1792'>
        <var-decl name='grad_scale' type-id='de89f395' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_chat_options' size-in-bits='192' is-struct='yes' visibility='default' id='d93c45d9'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='add_generation_prompt' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='variables' type-id='80f4b756' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_clip_options' size-in-bits='192' is-struct='yes' visibility='default' id='8c082d51'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='norm_type' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='error_if_nonfinite' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_comm_info' size-in-bits='256' is-struct='yes' visibility='default' id='88c001db'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='local_rank' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='local_size' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='gradient_bytes_sent' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='weight_bytes_sent' type-id='9da381c4' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_config_info' size-in-bits='960' is-struct='yes' visibility='default' id='567b48e9'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='model_type' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='task' type-id='be1a7bd6' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='layers' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='width' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='heads' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='positions' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='vocabulary' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='features' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='outputs' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='parameters' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='linear_parameters' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='lora_parameters_per_rank' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='saved_values_per_layer' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='lora_rank' type-id='9da381c4' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_conv2d_launch' size-in-bits='2240' is-struct='yes' visibility='default' id='e33b9d84'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='window' type-id='54ee0d7f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='batch' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='groups' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='960'>
        <var-decl name='in_channels' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1024'>
        <var-decl name='out_channels' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1088'>
        <var-decl name='x' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1280'>
        <var-decl name='y' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1472'>
        <var-decl name='filter' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1664'>
        <var-decl name='bias' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1856'>
        <var-decl name='mode' type-id='62f9ad17' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1920'>
        <var-decl name='stats' type-id='c074441c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1984'>
        <var-decl name='role' type-id='10ee037c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2048'>
        <var-decl name='x_strides' type-id='505bed1a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2112'>
        <var-decl name='y_strides' type-id='505bed1a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2176'>
        <var-decl name='filter_strides' type-id='505bed1a' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_conv2d_options' size-in-bits='576' is-struct='yes' visibility='default' id='7aaeeeaf'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='stride' type-id='eded4775' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='padding' type-id='eded4775' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='dilation' type-id='eded4775' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='groups' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='same_padding' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_copy_launch' size-in-bits='704' is-struct='yes' visibility='default' id='b943da8b'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='shape' type-id='505bed1a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='ndim' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='dst' type-id='3d74a51a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='src' type-id='3d74a51a' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_cross_entropy_launch' size-in-bits='1664' is-struct='yes' visibility='default' id='03c0eee2'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='rows' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='classes' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='logits' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='labels' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='row_max' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='log_sum' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='960'>
        <var-decl name='losses' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1152'>
        <var-decl name='grad_losses' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1344'>
        <var-decl name='grad_logits' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1536'>
        <var-decl name='ignore_index' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1600'>
        <var-decl name='smoothing' type-id='a0eb0f08' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_dataset_info' size-in-bits='1152' is-struct='yes' visibility='default' id='8da940db'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='kind' type-id='daf79f1a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='path' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='features' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='outputs' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='channels' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='height' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='width' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='context' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='examples' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='tokens' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='trained_tokens' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='truncated' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='dropped' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='split' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='960'>
        <var-decl name='fingerprint' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1024'>
        <var-decl name='unanswered' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1088'>
        <var-decl name='holdout' type-id='a0eb0f08' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_dataset_options' size-in-bits='448' is-struct='yes' visibility='default' id='8039bc4b'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='format' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='context' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='vocabulary' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='holdout' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='min_image_side' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='keep_image_shape' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='392'>
        <var-decl name='from_scratch' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_device_type_info' size-in-bits='320' is-struct='yes' visibility='default' id='4b50e362'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='description' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='isa' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='autocast_dtype' type-id='e7538469' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='288'>
        <var-decl name='device_count' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_dtype_limits' size-in-bits='320' is-struct='yes' visibility='default' id='699db57b'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='bits' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='lowest' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='max' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='min_normal' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='eps' type-id='a0eb0f08' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_encode_options' size-in-bits='128' is-struct='yes' visibility='default' id='eefbdded'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='add_special_tokens' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='72'>
        <var-decl name='with_offsets' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_evaluation' size-in-bits='256' is-struct='yes' visibility='default' id='a8e1f1f8'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='loss' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='accuracy' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='targets' type-id='9da381c4' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_event' size-in-bits='512' is-struct='yes' visibility='default' id='fbf45016'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='kind' type-id='d31e7a28' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='step' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='loss' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='accuracy' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='lr' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='seconds' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='tokens' type-id='a0eb0f08' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_explanation' size-in-bits='1280' is-struct='yes' visibility='default' id='f22c8155'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='policy' type-id='60581611' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='dtype' type-id='e7538469' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='source' type-id='61ebb4b7' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='reason' type-id='b1823d3b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1216'>
        <var-decl name='is_known' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_export_options' size-in-bits='128' is-struct='yes' visibility='default' id='62892ee5'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='dtype' type-id='e7538469' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='adapter' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='104'>
        <var-decl name='overwrite' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_finding' size-in-bits='1088' is-struct='yes' visibility='default' id='7a45d183'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='kind' type-id='69b2da8f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='dtype' type-id='e7538469' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='step' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='module' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='op' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='parameter' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='text' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='share' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='input_magnitudes' type-id='a9ead23a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1024'>
        <var-decl name='input_count' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1056'>
        <var-decl name='in_backward' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_float8_cast_launch' size-in-bits='576' is-struct='yes' visibility='default' id='3ee24154'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='count' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='x' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='y' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='saturate' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_float8_config' size-in-bits='512' is-struct='yes' visibility='default' id='023ad9af'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='input' type-id='1560fc1f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='weight' type-id='1560fc1f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='grad_output' type-id='1560fc1f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='weight_for_grad_input' type-id='1560fc1f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='grad_output_for_grad_weight' type-id='1560fc1f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='input_for_grad_weight' type-id='1560fc1f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='matmul' type-id='62f9ad17' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='480'>
        <var-decl name='power_of_two_scales' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='488'>
        <var-decl name='keep_input_in_float8' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_float8_operand' size-in-bits='64' is-struct='yes' visibility='default' id='58b2b386'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='scaling' type-id='e3d7a773' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='dtype' type-id='e7538469' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_float8_quantize_options' size-in-bits='256' is-struct='yes' visibility='default' id='b94c3a0f'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='block_rows' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='block_cols' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='dtype' type-id='e7538469' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='power_of_two_scales' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_function' size-in-bits='576' is-struct='yes' visibility='default' id='b72afe0e'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='forward' type-id='cd476668' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='backward' type-id='cd476668' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='destroy' type-id='b7f9d8e6' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='user_data' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='device_type' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='cast_inputs' type-id='e7538469' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='480'>
        <var-decl name='autocast_backward' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='copy' type-id='5ad9edb6' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_generate_options' size-in-bits='768' is-struct='yes' visibility='default' id='88049ab8'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='precision' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='max_tokens' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='temperature' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='top_k' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='top_p' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='seed' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='chat' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='system' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='ignore_eos' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='on_text' type-id='1de1be36' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='user_data' type-id='eaa32e2f' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_generation' size-in-bits='512' is-struct='yes' visibility='default' id='eda97c94'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='text' type-id='e13ac6e9' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='tokens' type-id='4266ab73' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='prompt_tokens' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='prompt_seconds' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='decode_seconds' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='tokens_per_second' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='stop_reason' type-id='80f4b756' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_graph_options' size-in-bits='256' is-struct='yes' visibility='default' id='02c86003'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='max_traces' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='fullgraph' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='104'>
        <var-decl name='optimize' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='guard' type-id='227472b2' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='assume_static' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_handle' size-in-bits='256' is-struct='yes' visibility='default' id='f3422d24'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='reserved' type-id='209ef23f' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_heads' size-in-bits='640' is-struct='yes' visibility='default' id='66e28ec5'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='data' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='dtype' type-id='e7538469' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='shape' type-id='e9de369f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='strides' type-id='e9de369f' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_host_info' size-in-bits='320' is-struct='yes' visibility='default' id='8ea44e79'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='cpus' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='cores' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='cpu_quota' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='memory_left' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='address_space_left' type-id='a0eb0f08' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_hub_options' size-in-bits='256' is-struct='yes' visibility='default' id='aed2f614'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='revision' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='progress' type-id='603f5064' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='user_data' type-id='eaa32e2f' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_images' size-in-bits='640' is-struct='yes' visibility='default' id='80b8c9f4'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='data' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='dtype' type-id='e7538469' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='shape' type-id='e9de369f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='strides' type-id='e9de369f' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_instruction' size-in-bits='192' is-struct='yes' visibility='default' id='937ff7e6'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='opcode' type-id='1ef3a935' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='a' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='b' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='c' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='constant' type-id='a0eb0f08' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_layer_norm_launch' size-in-bits='2240' is-struct='yes' visibility='default' id='cbb7b0a4'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='rows' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='length' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='eps' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='centered' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='x' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='weight' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='mean' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='inverse_std' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1088'>
        <var-decl name='bias' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1280'>
        <var-decl name='y' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1472'>
        <var-decl name='grad_y' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1664'>
        <var-decl name='grad_x' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1856'>
        <var-decl name='grad_weight' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2048'>
        <var-decl name='grad_bias' type-id='de89f395' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_linear_cross_entropy_options' size-in-bits='384' is-struct='yes' visibility='default' id='f0a341df'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='reduction' type-id='bd965730' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='ignore_index' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='label_smoothing' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='chunk_rows' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='class_weight' type-id='4266ab73' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_linear_grads' size-in-bits='1024' is-struct='yes' visibility='default' id='11fc8be5'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='x' type-id='0ce56a22' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='weight' type-id='0ce56a22' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='bias' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='960'>
        <var-decl name='accumulate' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_lora_options' size-in-bits='384' is-struct='yes' visibility='default' id='cf186c5b'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='rank' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='alpha' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='dropout' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='targets' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='quantize_base' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_loss_options' size-in-bits='256' is-struct='yes' visibility='default' id='f18e0ef8'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='reduction' type-id='bd965730' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='ignore_index' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='label_smoothing' type-id='a0eb0f08' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_matmul_engine_stats' size-in-bits='256' is-struct='yes' visibility='default' id='6cf52035'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='multiply_adds' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='fell_back' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_matmul_launch' size-in-bits='3072' is-struct='yes' visibility='default' id='f44ee6f4'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='batch' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='m' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='n' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='k' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='out' type-id='cd509019' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='a' type-id='cd509019' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1088'>
        <var-decl name='b' type-id='cd509019' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1472'>
        <var-decl name='addend' type-id='cd509019' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1856'>
        <var-decl name='alpha' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1920'>
        <var-decl name='beta' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1984'>
        <var-decl name='precision' type-id='e7538469' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2016'>
        <var-decl name='mode' type-id='62f9ad17' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2048'>
        <var-decl name='stats' type-id='c074441c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2112'>
        <var-decl name='a_scale' type-id='cd509019' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2496'>
        <var-decl name='b_scale' type-id='cd509019' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2880'>
        <var-decl name='epilogue' type-id='ea041f73' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2944'>
        <var-decl name='role' type-id='10ee037c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2976'>
        <var-decl name='autocast_dtype' type-id='e7538469' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='3008'>
        <var-decl name='packed_b' type-id='8efd358d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_matmul_operand' size-in-bits='384' is-struct='yes' visibility='default' id='fbaa6d44'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='buffer' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='row_stride' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='col_stride' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='batch_stride' type-id='9da381c4' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_matmul_stats' size-in-bits='320' is-struct='yes' visibility='default' id='07c833e6'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='fast' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='refused' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='exact' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='library' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_matrix' size-in-bits='448' is-struct='yes' visibility='default' id='db0b5577'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='data' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='dtype' type-id='e7538469' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='rows' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='cols' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='row_stride' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='col_stride' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='batch_stride' type-id='9da381c4' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_memory_stats' size-in-bits='256' is-struct='yes' visibility='default' id='c8217d95'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='bytes_in_use' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='peak_bytes_in_use' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='bytes_cached' type-id='9da381c4' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_model_info' size-in-bits='256' is-struct='yes' visibility='default' id='2dca5964'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='base_path' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='lora_rank' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='dtype' type-id='e7538469' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='has_quantized_base' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='232'>
        <var-decl name='checkpoints_activations' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='240'>
        <var-decl name='has_stored_base' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_model_options' size-in-bits='256' is-struct='yes' visibility='default' id='59649046'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='device' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='dtype' type-id='e7538469' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='checkpoint_activations' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='hub' type-id='74ac46df' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_module_def' size-in-bits='384' is-struct='yes' visibility='default' id='2eed5c7a'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='forward' type-id='85cf59fd' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='destroy' type-id='b7f9d8e6' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='user_data' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='forward_with' type-id='cd589759' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_monitor_options' size-in-bits='384' is-struct='yes' visibility='default' id='11e34981'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='every' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='steps_done' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='scaler' type-id='fc3e158c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='outline' type-id='ba048bc3' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_optimizer_options' size-in-bits='768' is-struct='yes' visibility='default' id='c76b0784'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='algorithm' type-id='738a3f9c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='nesterov' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='104'>
        <var-decl name='stochastic_rounding' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='lr' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='weight_decay' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='beta1' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='beta2' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='eps' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='momentum' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='dampening' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='rounding_seed' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='max_grad_norm' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='master_weights' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_outline' size-in-bits='320' is-struct='yes' visibility='default' id='13ce6304'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='modules' type-id='5641f627' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='paths' type-id='13956559' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='count' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='state' type-id='119bbbe7' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_plan' size-in-bits='512' is-struct='yes' visibility='default' id='d3945001'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='dtype' type-id='e7538469' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='weights' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='gradients' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='optimizer_state' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='activations' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='total' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='available' type-id='a0eb0f08' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_plan_options' size-in-bits='384' is-struct='yes' visibility='default' id='c6ee3954'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='device' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='context' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='lora_rank' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='data' type-id='91b17405' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='quantize_base' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='328'>
        <var-decl name='checkpoint_activations' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_pointwise_launch' size-in-bits='832' is-struct='yes' visibility='default' id='27dcd4b2'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='shape' type-id='505bed1a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='ndim' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='compute' type-id='e7538469' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='inputs' type-id='5c30b480' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='instructions' type-id='5f5e28c5' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='outputs' type-id='5c30b480' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='results' type-id='1f526493' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='input_count' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='480'>
        <var-decl name='instruction_count' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='output_count' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='skip' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='first_index' type-id='9da381c4' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_pool2d_launch' size-in-bits='1856' is-struct='yes' visibility='default' id='7d09daac'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='window' type-id='54ee0d7f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='batch' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='channels' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='960'>
        <var-decl name='x' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1152'>
        <var-decl name='y' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1344'>
        <var-decl name='grad_y' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1536'>
        <var-decl name='grad_x' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1728'>
        <var-decl name='divisor' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1792'>
        <var-decl name='average' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1800'>
        <var-decl name='counts_padding' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_pool2d_options' size-in-bits='576' is-struct='yes' visibility='default' id='c8fc2217'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='stride' type-id='eded4775' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='padding' type-id='eded4775' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='dilation' type-id='eded4775' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='divisor_override' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='ceil_mode' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='520'>
        <var-decl name='count_include_pad' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_precision_info' size-in-bits='192' is-struct='yes' visibility='default' id='1af68667'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='name' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='autocast' type-id='e7538469' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='needs_scaler' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='168'>
        <var-decl name='has_recipe' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='176'>
        <var-decl name='is_float8' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='184'>
        <var-decl name='is_int8' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_quantize_launch' size-in-bits='960' is-struct='yes' visibility='default' id='93dea9d9'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='rows' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='cols' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='block_rows' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='block_cols' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='x' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='y' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='scales' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='power_of_two' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_quantize_options' size-in-bits='384' is-struct='yes' visibility='default' id='933cd730'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='format' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='block_rows' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='block_cols' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='dtype' type-id='e7538469' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='288'>
        <var-decl name='scale_mode' type-id='2290ddd3' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='power_of_two_scales' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_quantized' size-in-bits='512' is-struct='yes' visibility='default' id='003e0863'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='format' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='codes' type-id='4266ab73' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='scales' type-id='4266ab73' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='tensor_scale' type-id='4266ab73' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='block_rows' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='block_cols' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='cols' type-id='9da381c4' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_random_launch' size-in-bits='512' is-struct='yes' visibility='default' id='89066459'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='dst' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='count' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='seed' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='position' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='normal' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_raw_adamw_group' size-in-bits='512' is-struct='yes' visibility='default' id='2f369e7f'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='lr' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='weight_decay' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='beta1' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='beta2' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='eps' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='maximize' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='392'>
        <var-decl name='stochastic_rounding' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='rounding_seed' type-id='9c313c2d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_raw_adamw_options' size-in-bits='320' is-struct='yes' visibility='default' id='6f263db2'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='loss_scale' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='max_grad_norm' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='grad_norm' type-id='7408d286' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='overflow' type-id='d8e6b335' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_raw_adamw_parameter' size-in-bits='640' is-struct='yes' visibility='default' id='fef10d33'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='group' type-id='6c3f1b6e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='count' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='steps' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='weight' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='grad' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='weight_dtype' type-id='e7538469' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='352'>
        <var-decl name='grad_dtype' type-id='e7538469' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='exp_avg' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='exp_avg_sq' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='scales' type-id='361f7a7d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='correction' type-id='256d5229' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_raw_attention_options' size-in-bits='448' is-struct='yes' visibility='default' id='2e1e4470'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='mask' type-id='c47984e8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='scale' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='causal' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='224'>
        <var-decl name='causal_variant' type-id='95d648d0' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='dropout' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='seed' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='mode' type-id='62f9ad17' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_raw_conv2d_options' size-in-bits='640' is-struct='yes' visibility='default' id='5ddab318'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='stride' type-id='eded4775' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='padding' type-id='eded4775' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='dilation' type-id='eded4775' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='groups' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='same_padding' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='544'>
        <var-decl name='mode' type-id='62f9ad17' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='keep_float32_grad' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_raw_linear_cross_entropy_options' size-in-bits='384' is-struct='yes' visibility='default' id='829a13f4'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='reduction' type-id='bd965730' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='mode' type-id='62f9ad17' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='ignore_index' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='label_smoothing' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='chunk_rows' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='bias' type-id='eaa32e2f' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_raw_matmul_options' size-in-bits='448' is-struct='yes' visibility='default' id='82e62058'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='batch' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='alpha' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='beta' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='addend' type-id='a38031a8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='mode' type-id='62f9ad17' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='352'>
        <var-decl name='reserved' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='role' type-id='10ee037c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='416'>
        <var-decl name='autocast_dtype' type-id='e7538469' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_raw_norm_options' size-in-bits='320' is-struct='yes' visibility='default' id='0872809a'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='weight' type-id='bc47ccdc' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='bias' type-id='bc47ccdc' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='eps' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='centered' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_reduce_launch' size-in-bits='768' is-struct='yes' visibility='default' id='827b1b3e'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='reducer' type-id='abf3ecb9' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='outer' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='length' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='inner' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='divisor' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='dst' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='src' type-id='de89f395' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_replica_options' size-in-bits='256' is-struct='yes' visibility='default' id='41af630b'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='exchange_dtype' type-id='e7538469' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='bucket_bytes' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='broadcast_buffers' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_rows_launch' size-in-bits='832' is-struct='yes' visibility='default' id='35954123'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='rows' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='width' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='count' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='table' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='indices' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='picked' type-id='de89f395' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_scaler_options' size-in-bits='704' is-struct='yes' visibility='default' id='f3496f7f'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='init_scale' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='growth_factor' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='backoff_factor' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='min_scale' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='max_scale' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='growth_interval' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='hysteresis' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='enabled' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='reduce_overflow' type-id='a4f2fd84' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='user_data' type-id='eaa32e2f' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_scaler_state' size-in-bits='448' is-struct='yes' visibility='default' id='2cb9127c'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='scale' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='growth_factor' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='backoff_factor' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='growth_interval' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='growth_tracker' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='overflow_tracker' type-id='9da381c4' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_schedule' size-in-bits='256' is-struct='yes' visibility='default' id='1c062f1f'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='warmup_steps' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='total_steps' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='final_factor' type-id='a0eb0f08' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_softmax_launch' size-in-bits='1088' is-struct='yes' visibility='default' id='6ea786be'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='outer' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='length' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='inner' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='logarithm' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='x' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='y' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='grad_y' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='grad_x' type-id='de89f395' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_stored_tensor_info' size-in-bits='640' is-struct='yes' visibility='default' id='8e60320c'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='dtype' type-id='e7538469' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='ndim' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='shape' type-id='e9d3a943' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_strided' size-in-bits='256' is-struct='yes' visibility='default' id='8e432d99'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='buffer' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='strides' type-id='505bed1a' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_tokenizer_info' size-in-bits='448' is-struct='yes' visibility='default' id='d42a548c'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='vocabulary' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='bos' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='eos' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='pad' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='fingerprint' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='has_chat_template' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_torch_layout' size-in-bits='704' is-struct='yes' visibility='default' id='5bb7d823'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='storage_id' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='offset' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='strides' type-id='e9d3a943' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='is_contiguous' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_trace_info' size-in-bits='256' is-struct='yes' visibility='default' id='93e21194'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='reason' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='obstacle' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='replays' type-id='9da381c4' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_trainer_options' size-in-bits='2112' is-struct='yes' visibility='default' id='b211acce'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='precision' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='float8' type-id='d37367c2' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='keep_bf16' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='weights' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='lr' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='beta2' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='weight_decay' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='max_grad_norm' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='warmup_steps' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='final_lr_factor' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='steps' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='epochs' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='batch_size' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='grad_accum' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='960'>
        <var-decl name='seed' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1024'>
        <var-decl name='validation' type-id='e469cde8' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1088'>
        <var-decl name='eval_every' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1152'>
        <var-decl name='eval_batches' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1216'>
        <var-decl name='save' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1280'>
        <var-decl name='save_every' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1344'>
        <var-decl name='stop_after' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1408'>
        <var-decl name='resume' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1472'>
        <var-decl name='settings' type-id='13956559' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1536'>
        <var-decl name='log' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1600'>
        <var-decl name='report' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1664'>
        <var-decl name='title' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1728'>
        <var-decl name='monitor_every' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1792'>
        <var-decl name='inputs' type-id='13956559' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1856'>
        <var-decl name='on_event' type-id='fae8ef39' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1920'>
        <var-decl name='user_data' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1984'>
        <var-decl name='optimizer' type-id='738a3f9c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2016'>
        <var-decl name='exchange' type-id='e7538469' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2048'>
        <var-decl name='compile' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2056'>
        <var-decl name='eval_first' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2064'>
        <var-decl name='other_data' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2072'>
        <var-decl name='overwrite' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2080'>
        <var-decl name='check_memory' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2088'>
        <var-decl name='shard_optimizer' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_trainer_result' size-in-bits='1536' is-struct='yes' visibility='default' id='abda6549'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='precision' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='lr' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='parameters' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='first_step' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='total_steps' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='last_step' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='steps' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='skipped_steps' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='losses' type-id='a6370261' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='final_loss' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='704'>
        <var-decl name='initial_validation_loss' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='validation_loss' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='accuracy' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='step_seconds' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='960'>
        <var-decl name='tokens_per_second' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1024'>
        <var-decl name='loss_scale' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1088'>
        <var-decl name='peak_tensor_bytes' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1152'>
        <var-decl name='saved_tensor_bytes' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1216'>
        <var-decl name='sent_bytes' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1280'>
        <var-decl name='engines' type-id='13956559' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1344'>
        <var-decl name='engine_shares' type-id='a6370261' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1408'>
        <var-decl name='findings' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1472'>
        <var-decl name='has_diverged' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1480'>
        <var-decl name='was_stopped' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1488'>
        <var-decl name='has_other_data' type-id='c894953d' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_training_state' size-in-bits='576' is-struct='yes' visibility='default' id='2ef7b97e'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='weights' type-id='119bbbe7' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='optimizers' type-id='0e51da34' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='optimizer_count' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='scaler' type-id='fc3e158c' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='generator' type-id='dd2d013f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='metadata' type-id='13956559' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='keep_options' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='extra' type-id='119bbbe7' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_unscale_launch' size-in-bits='640' is-struct='yes' visibility='default' id='2ee7a891'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='arrays' type-id='3dbfc7dd' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='counts' type-id='505bed1a' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='array_count' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='scale' type-id='de89f395' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='overflow' type-id='de89f395' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_window' size-in-bits='768' is-struct='yes' visibility='default' id='52b87036'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='axes' type-id='f3227bbe' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='amp_window_axis' size-in-bits='384' is-struct='yes' visibility='default' id='575c8d16'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='inputs' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='outputs' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='taps' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='stride' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='dilation' type-id='9da381c4' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='padding' type-id='9da381c4' visibility='default'/>
      </data-member>
    </class-decl>
    <typedef-decl name='__int32_t' type-id='95e97e5e' id='33f57a65'/>
    <typedef-decl name='__int64_t' type-id='95e97e5f' id='0c9942d2'/>
    <typedef-decl name='__int8_t' type-id='28577a57' id='2171a512'/>
    <typedef-decl name='__uint64_t' type-id='f0981eeb' id='8910171f'/>
    <typedef-decl name='amp_activation' type-id='6269059b' id='d114d5af'/>
    <typedef-decl name='amp_adamw_launch' type-id='54ed5b74' id='8a4a0f15'/>
    <typedef-decl name='amp_algorithm' type-id='da5ae7b0' id='738a3f9c'/>
    <typedef-decl name='amp_array' type-id='91b3975b' id='f64c2a9c'/>
    <typedef-decl name='amp_attention_launch' type-id='ce2d7f46' id='7376472f'/>
    <typedef-decl name='amp_attention_options' type-id='02791c05' id='d763119a'/>
    <typedef-decl name='amp_audit' type-id='f23b5345' id='44ccf366'/>
    <typedef-decl name='amp_audit_options' type-id='9af6cbe0' id='cf25ae1f'/>
    <typedef-decl name='amp_audit_result' type-id='a04a9a47' id='8c0ff612'/>
    <typedef-decl name='amp_autocast_options' type-id='b5177627' id='c0a7f74a'/>
    <typedef-decl name='amp_autocast_state' type-id='0aaa5ea4' id='23993229'/>
    <typedef-decl name='amp_backend' type-id='44fe948e' id='5cf1227d'/>
    <typedef-decl name='amp_backend_device' type-id='72aee2c9' id='2eef9438'/>
    <typedef-decl name='amp_backend_flag' type-id='276a7154' id='7ad9be68'/>
    <typedef-decl name='amp_backend_module' type-id='e11c9e8f' id='c344c672'/>
    <typedef-decl name='amp_backward_options' type-id='5bf699c6' id='f0757373'/>
    <typedef-decl name='amp_batch_norm_options' type-id='94512574' id='7e17b3c9'/>
    <typedef-decl name='amp_batch_options' type-id='1514979f' id='43bb84e4'/>
    <typedef-decl name='amp_buffer' type-id='164b4024' id='de89f395'/>
    <typedef-decl name='amp_callback' type-id='c18ed17a' id='cd476668'/>
    <typedef-decl name='amp_causal_variant' type-id='5a2b8244' id='95d648d0'/>
    <typedef-decl name='amp_channel_launch' type-id='30567301' id='b972e4dc'/>
    <typedef-decl name='amp_chat_options' type-id='d93c45d9' id='781acdd4'/>
    <typedef-decl name='amp_chat_template' type-id='3b52bda7' id='976d035c'/>
    <typedef-decl name='amp_clip_options' type-id='8c082d51' id='101eeadc'/>
    <typedef-decl name='amp_comm' type-id='82a62aea' id='d737430b'/>
    <typedef-decl name='amp_comm_info' type-id='88c001db' id='09861320'/>
    <typedef-decl name='amp_comm_op' type-id='b329a17f' id='20f5c09b'/>
    <typedef-decl name='amp_config' type-id='334d1494' id='b43c3e8d'/>
    <typedef-decl name='amp_config_info' type-id='567b48e9' id='364c6a46'/>
    <typedef-decl name='amp_context' type-id='5f7b8685' id='a0d65be6'/>
    <typedef-decl name='amp_conv2d_launch' type-id='e33b9d84' id='d6339dab'/>
    <typedef-decl name='amp_conv2d_options' type-id='7aaeeeaf' id='0cbeb456'/>
    <typedef-decl name='amp_copy_launch' type-id='b943da8b' id='1d11264c'/>
    <typedef-decl name='amp_cross_entropy_launch' type-id='03c0eee2' id='aa79b1a3'/>
    <typedef-decl name='amp_data_kind' type-id='38b8d06e' id='daf79f1a'/>
    <typedef-decl name='amp_dataset' type-id='a462ffea' id='e63ee71d'/>
    <typedef-decl name='amp_dataset_info' type-id='8da940db' id='d88f2896'/>
    <typedef-decl name='amp_dataset_options' type-id='8039bc4b' id='91c80148'/>
    <typedef-decl name='amp_decoder' type-id='05c7f9fa' id='31ee2c81'/>
    <typedef-decl name='amp_device_type_info' type-id='4b50e362' id='a641a467'/>
    <typedef-decl name='amp_dtype' type-id='a9b0ae3d' id='e7538469'/>
    <typedef-decl name='amp_dtype_limits' type-id='699db57b' id='54b39496'/>
    <typedef-decl name='amp_encode_options' type-id='eefbdded' id='8a736850'/>
    <typedef-decl name='amp_evaluation' type-id='a8e1f1f8' id='d45c4b1d'/>
    <typedef-decl name='amp_event' type-id='fbf45016' id='f38926fd'/>
    <typedef-decl name='amp_event_callback' type-id='79ed640c' id='fae8ef39'/>
    <typedef-decl name='amp_event_kind' type-id='e40addbc' id='d31e7a28'/>
    <typedef-decl name='amp_explanation' type-id='f22c8155' id='79be3c52'/>
    <typedef-decl name='amp_export_options' type-id='62892ee5' id='15045e58'/>
    <typedef-decl name='amp_file' type-id='0714e1dc' id='72dc4631'/>
    <typedef-decl name='amp_finding' type-id='7a45d183' id='c8e15334'/>
    <typedef-decl name='amp_finding_kind' type-id='6765bbe3' id='69b2da8f'/>
    <typedef-decl name='amp_float8_cast_launch' type-id='3ee24154' id='51fc0fed'/>
    <typedef-decl name='amp_float8_config' type-id='023ad9af' id='b86fa1cc'/>
    <typedef-decl name='amp_float8_filter' type-id='49917a70' id='2f59247c'/>
    <typedef-decl name='amp_float8_operand' type-id='58b2b386' id='1560fc1f'/>
    <typedef-decl name='amp_float8_quantize_options' type-id='b94c3a0f' id='440e0638'/>
    <typedef-decl name='amp_float8_scaling' type-id='7600fab7' id='e3d7a773'/>
    <typedef-decl name='amp_function' type-id='b72afe0e' id='f9dc6bbf'/>
    <typedef-decl name='amp_generate_callback' type-id='08e7b196' id='1de1be36'/>
    <typedef-decl name='amp_generate_options' type-id='88049ab8' id='19382995'/>
    <typedef-decl name='amp_generation' type-id='eda97c94' id='e5d0ccc5'/>
    <typedef-decl name='amp_generator' type-id='95ebfbc7' id='17d7b0ec'/>
    <typedef-decl name='amp_graph' type-id='db30c212' id='3482926d'/>
    <typedef-decl name='amp_graph_format' type-id='0b8620d9' id='a35d2885'/>
    <typedef-decl name='amp_graph_options' type-id='02c86003' id='89475218'/>
    <typedef-decl name='amp_handle' type-id='f3422d24' id='1ce172f1'/>
    <typedef-decl name='amp_heads' type-id='66e28ec5' id='714dac42'/>
    <typedef-decl name='amp_host_info' type-id='8ea44e79' id='a05b9ada'/>
    <typedef-decl name='amp_hub_options' type-id='aed2f614' id='140ec35f'/>
    <typedef-decl name='amp_hub_part' type-id='96dd8632' id='898a64b6'/>
    <typedef-decl name='amp_hub_progress' type-id='a945841f' id='603f5064'/>
    <typedef-decl name='amp_images' type-id='80b8c9f4' id='2a8e6fd5'/>
    <typedef-decl name='amp_instruction' type-id='937ff7e6' id='c3a92edd'/>
    <typedef-decl name='amp_layer_filter' type-id='49917a70' id='a988334f'/>
    <typedef-decl name='amp_layer_norm_launch' type-id='cbb7b0a4' id='3fb9affb'/>
    <typedef-decl name='amp_linear_cross_entropy_options' type-id='f0a341df' id='d448e736'/>
    <typedef-decl name='amp_linear_grads' type-id='11fc8be5' id='efe8f280'/>
    <typedef-decl name='amp_list' type-id='646c5cd6' id='d09d9367'/>
    <typedef-decl name='amp_lora_options' type-id='cf186c5b' id='078f651a'/>
    <typedef-decl name='amp_loss_options' type-id='f18e0ef8' id='566edcdd'/>
    <typedef-decl name='amp_matmul_engine_stats' type-id='6cf52035' id='42a0df0e'/>
    <typedef-decl name='amp_matmul_launch' type-id='f44ee6f4' id='cc921c7f'/>
    <typedef-decl name='amp_matmul_mode' type-id='ab2c2073' id='62f9ad17'/>
    <typedef-decl name='amp_matmul_operand' type-id='fbaa6d44' id='cd509019'/>
    <typedef-decl name='amp_matmul_role' type-id='820df430' id='10ee037c'/>
    <typedef-decl name='amp_matmul_stats' type-id='07c833e6' id='6789835f'/>
    <typedef-decl name='amp_matrix' type-id='db0b5577' id='0ce56a22'/>
    <typedef-decl name='amp_memory_stats' type-id='c8217d95' id='a8fd226c'/>
    <typedef-decl name='amp_metric' type-id='af103e3f' id='510d23a3'/>
    <typedef-decl name='amp_model' type-id='608039b7' id='e5dbea5c'/>
    <typedef-decl name='amp_model_info' type-id='2dca5964' id='8fc76c61'/>
    <typedef-decl name='amp_model_options' type-id='59649046' id='032bb481'/>
    <typedef-decl name='amp_module' type-id='cc329c66' id='c1d9bc2b'/>
    <typedef-decl name='amp_module_def' type-id='2eed5c7a' id='cacc5ac3'/>
    <typedef-decl name='amp_monitor' type-id='afe9df5c' id='568cdbcf'/>
    <typedef-decl name='amp_monitor_options' type-id='11e34981' id='e32aae0e'/>
    <typedef-decl name='amp_opcode' type-id='2028cb29' id='1ef3a935'/>
    <typedef-decl name='amp_optimizer' type-id='473a81f1' id='f84dee16'/>
    <typedef-decl name='amp_optimizer_options' type-id='c76b0784' id='24d3f48f'/>
    <typedef-decl name='amp_outline' type-id='13ce6304' id='45ca8e8b'/>
    <typedef-decl name='amp_packed_matrix' type-id='7586b9ca' id='11fae5a5'/>
    <typedef-decl name='amp_path_lock' type-id='3a0c67ed' id='8a7bb042'/>
    <typedef-decl name='amp_plan' type-id='d3945001' id='4ff83378'/>
    <typedef-decl name='amp_plan_options' type-id='c6ee3954' id='5b2902c5'/>
    <typedef-decl name='amp_pointwise_launch' type-id='27dcd4b2' id='41db69bb'/>
    <typedef-decl name='amp_policy' type-id='278c20f5' id='60581611'/>
    <typedef-decl name='amp_policy_source' type-id='a1a39f73' id='61ebb4b7'/>
    <typedef-decl name='amp_pool2d_launch' type-id='7d09daac' id='4ef3724f'/>
    <typedef-decl name='amp_pool2d_options' type-id='c8fc2217' id='5934ae3a'/>
    <typedef-decl name='amp_precision_info' type-id='1af68667' id='6b3eaa02'/>
    <typedef-decl name='amp_quantize_launch' type-id='93dea9d9' id='6b45aaf6'/>
    <typedef-decl name='amp_quantize_options' type-id='933cd730' id='6c6e3e55'/>
    <typedef-decl name='amp_quantized' type-id='003e0863' id='3c641fc4'/>
    <typedef-decl name='amp_random_launch' type-id='89066459' id='4b1810ce'/>
    <typedef-decl name='amp_raw_adamw_group' type-id='2f369e7f' id='fe919e40'/>
    <typedef-decl name='amp_raw_adamw_options' type-id='6f263db2' id='d6f61f91'/>
    <typedef-decl name='amp_raw_adamw_parameter' type-id='fef10d33' id='d239672c'/>
    <typedef-decl name='amp_raw_attention_options' type-id='2e1e4470' id='8640118f'/>
    <typedef-decl name='amp_raw_conv2d_options' type-id='5ddab318' id='4d2cd815'/>
    <typedef-decl name='amp_raw_linear_cross_entropy_options' type-id='829a13f4' id='ad7a9a99'/>
    <typedef-decl name='amp_raw_matmul_options' type-id='82e62058' id='8878e591'/>
    <typedef-decl name='amp_raw_norm_options' type-id='0872809a' id='b3517bc7'/>
    <typedef-decl name='amp_raw_scaler' type-id='e0660b45' id='e6bd0560'/>
    <typedef-decl name='amp_reduce_launch' type-id='827b1b3e' id='c54b66ed'/>
    <typedef-decl name='amp_reducer' type-id='41286625' id='abf3ecb9'/>
    <typedef-decl name='amp_reduction' type-id='2c2caaec' id='bd965730'/>
    <typedef-decl name='amp_replacement' type-id='6d626396' id='a9452b61'/>
    <typedef-decl name='amp_replica' type-id='dc3a5eaa' id='7bf1684d'/>
    <typedef-decl name='amp_replica_options' type-id='41af630b' id='97159638'/>
    <typedef-decl name='amp_rows_launch' type-id='35954123' id='a9e46400'/>
    <typedef-decl name='amp_safetensors' type-id='d030c677' id='6a9648a0'/>
    <typedef-decl name='amp_saved_run' type-id='8e4533f3' id='a7eb43e8'/>
    <typedef-decl name='amp_scale_mode' type-id='1866c1ff' id='2290ddd3'/>
    <typedef-decl name='amp_scaler' type-id='3eee5c86' id='e8e9c897'/>
    <typedef-decl name='amp_scaler_options' type-id='f3496f7f' id='99da5066'/>
    <typedef-decl name='amp_scaler_state' type-id='2cb9127c' id='f2c1821d'/>
    <typedef-decl name='amp_schedule' type-id='1c062f1f' id='e149839e'/>
    <typedef-decl name='amp_scope' type-id='9c313c2d' id='3d5b6f3d'/>
    <typedef-decl name='amp_softmax_launch' type-id='6ea786be' id='9ada1a67'/>
    <typedef-decl name='amp_split_kind' type-id='94ef4934' id='acc5cdc8'/>
    <typedef-decl name='amp_status' type-id='85ca6765' id='64c03609'/>
    <typedef-decl name='amp_stored_tensor_info' type-id='8e60320c' id='309d3e1d'/>
    <typedef-decl name='amp_stream' type-id='21e995c2' id='e7eade1f'/>
    <typedef-decl name='amp_strided' type-id='8e432d99' id='3d74a51a'/>
    <typedef-decl name='amp_switch' type-id='9e019703' id='a393a2ff'/>
    <typedef-decl name='amp_task' type-id='266a38b2' id='be1a7bd6'/>
    <typedef-decl name='amp_tensor' type-id='586cb413' id='a5626026'/>
    <typedef-decl name='amp_tensor_source' type-id='a8878173' id='ecfc393e'/>
    <typedef-decl name='amp_text' type-id='2a681911' id='695d54a8'/>
    <typedef-decl name='amp_tokenizer' type-id='96fe060f' id='158964fc'/>
    <typedef-decl name='amp_tokenizer_info' type-id='d42a548c' id='41a9ca41'/>
    <typedef-decl name='amp_torch_layout' type-id='5bb7d823' id='9c863452'/>
    <typedef-decl name='amp_trace_info' type-id='93e21194' id='81e6d941'/>
    <typedef-decl name='amp_trainer' type-id='99ce9a8f' id='6e25633c'/>
    <typedef-decl name='amp_trainer_options' type-id='b211acce' id='b205c221'/>
    <typedef-decl name='amp_trainer_result' type-id='abda6549' id='7c384f18'/>
    <typedef-decl name='amp_training_state' type-id='2ef7b97e' id='2322bd3f'/>
    <typedef-decl name='amp_unscale_launch' type-id='2ee7a891' id='ff3a0188'/>
    <typedef-decl name='amp_warning' type-id='dbcd3e35' id='f7f2b039'/>
    <typedef-decl name='amp_warning_handler' type-id='da6d59af' id='de6802fa'/>
    <typedef-decl name='amp_window' type-id='52b87036' id='54ee0d7f'/>
    <typedef-decl name='amp_window_axis' type-id='575c8d16' id='a1dd76e1'/>
    <typedef-decl name='int32_t' type-id='33f57a65' id='3ff5601b'/>
    <typedef-decl name='int64_t' type-id='0c9942d2' id='9da381c4'/>
    <typedef-decl name='int8_t' type-id='2171a512' id='ee31ee44'/>
    <typedef-decl name='size_t' type-id='f0981eeb' id='b59d7dce'/>
    <typedef-decl name='uint64_t' type-id='8910171f' id='9c313c2d'/>
    <type-decl name='unnamed-enum-underlying-type-32' is-anonymous='yes' size-in-bits='32' alignment-in-bits='32' id='9cac1fee'/>
    <type-decl name='unsigned long int' size-in-bits='64' id='f0981eeb'/>
    <array-type-def dimensions='1' type-id='eaa32e2f' size-in-bits='256' id='209ef23f'>
      <subrange length='4' type-id='f0981eeb' id='16fe7105'/>
    </array-type-def>
    <pointer-type-def type-id='4572a18f' size-in-bits='64' id='3cfca5d7'/>
    <pointer-type-def type-id='cb8ec5c4' size-in-bits='64' id='c32b6216'/>
    <pointer-type-def type-id='9089c088' size-in-bits='64' id='2e154b9e'/>
    <pointer-type-def type-id='53eb327d' size-in-bits='64' id='5b942759'/>
    <pointer-type-def type-id='d114d5af' size-in-bits='64' id='06c99d38'/>
    <pointer-type-def type-id='8a4a0f15' size-in-bits='64' id='27c3dec2'/>
    <pointer-type-def type-id='738a3f9c' size-in-bits='64' id='7bad227f'/>
    <pointer-type-def type-id='f64c2a9c' size-in-bits='64' id='92f52b3b'/>
    <pointer-type-def type-id='7376472f' size-in-bits='64' id='648b5a1c'/>
    <pointer-type-def type-id='d763119a' size-in-bits='64' id='296b47d5'/>
    <pointer-type-def type-id='44ccf366' size-in-bits='64' id='7446dd95'/>
    <pointer-type-def type-id='72aff126' size-in-bits='64' id='25be8198'/>
    <pointer-type-def type-id='68193a51' size-in-bits='64' id='5a78c65d'/>
    <pointer-type-def type-id='cf25ae1f' size-in-bits='64' id='66154f46'/>
    <pointer-type-def type-id='8c0ff612' size-in-bits='64' id='d893545f'/>
    <pointer-type-def type-id='c0a7f74a' size-in-bits='64' id='420e55cf'/>
    <pointer-type-def type-id='23993229' size-in-bits='64' id='1f2af862'/>
    <pointer-type-def type-id='cdcff6f2' size-in-bits='64' id='ba9d8e7c'/>
    <pointer-type-def type-id='5cf1227d' size-in-bits='64' id='41d4ea74'/>
    <pointer-type-def type-id='2eef9438' size-in-bits='64' id='151a9231'/>
    <pointer-type-def type-id='7ad9be68' size-in-bits='64' id='36e8c73d'/>
    <pointer-type-def type-id='c344c672' size-in-bits='64' id='e9c77717'/>
    <pointer-type-def type-id='f0757373' size-in-bits='64' id='8ea87cdc'/>
    <pointer-type-def type-id='7e17b3c9' size-in-bits='64' id='e8fa9252'/>
    <pointer-type-def type-id='43bb84e4' size-in-bits='64' id='b91b3977'/>
    <pointer-type-def type-id='de89f395' size-in-bits='64' id='076bdd22'/>
    <pointer-type-def type-id='95d648d0' size-in-bits='64' id='b087db1d'/>
    <pointer-type-def type-id='b972e4dc' size-in-bits='64' id='aa2e6b89'/>
    <pointer-type-def type-id='781acdd4' size-in-bits='64' id='8618dec1'/>
    <pointer-type-def type-id='976d035c' size-in-bits='64' id='334c1b9f'/>
    <pointer-type-def type-id='5aac593d' size-in-bits='64' id='a0fd5ab1'/>
    <pointer-type-def type-id='101eeadc' size-in-bits='64' id='7fd3c2e9'/>
    <pointer-type-def type-id='d737430b' size-in-bits='64' id='9bad6de8'/>
    <pointer-type-def type-id='41e5a797' size-in-bits='64' id='34eeaa03'/>
    <pointer-type-def type-id='ab399b9c' size-in-bits='64' id='f728ea76'/>
    <pointer-type-def type-id='09861320' size-in-bits='64' id='448e33fb'/>
    <pointer-type-def type-id='20f5c09b' size-in-bits='64' id='6dd5a3a6'/>
    <pointer-type-def type-id='b43c3e8d' size-in-bits='64' id='10c9e842'/>
    <pointer-type-def type-id='e8701abc' size-in-bits='64' id='67c75066'/>
    <pointer-type-def type-id='971d65e2' size-in-bits='64' id='60c0eb5c'/>
    <pointer-type-def type-id='7b94ac3c' size-in-bits='64' id='0ac946e6'/>
    <pointer-type-def type-id='364c6a46' size-in-bits='64' id='36e6cb91'/>
    <pointer-type-def type-id='a0d65be6' size-in-bits='64' id='f569e235'/>
    <pointer-type-def type-id='d6339dab' size-in-bits='64' id='db652c52'/>
    <pointer-type-def type-id='0cbeb456' size-in-bits='64' id='d3715967'/>
    <pointer-type-def type-id='1d11264c' size-in-bits='64' id='3f2f061b'/>
    <pointer-type-def type-id='aa79b1a3' size-in-bits='64' id='83f994c0'/>
    <pointer-type-def type-id='daf79f1a' size-in-bits='64' id='3ffdf9a5'/>
    <pointer-type-def type-id='e63ee71d' size-in-bits='64' id='e469cde8'/>
    <pointer-type-def type-id='e4b38f93' size-in-bits='64' id='939e847f'/>
    <pointer-type-def type-id='9fddde59' size-in-bits='64' id='d99fab1d'/>
    <pointer-type-def type-id='d88f2896' size-in-bits='64' id='8aab53fb'/>
    <pointer-type-def type-id='91c80148' size-in-bits='64' id='f387354b'/>
    <pointer-type-def type-id='31ee2c81' size-in-bits='64' id='14fe21c8'/>
    <pointer-type-def type-id='444e1e31' size-in-bits='64' id='2abbeafd'/>
    <pointer-type-def type-id='a641a467' size-in-bits='64' id='28d2cd20'/>
    <pointer-type-def type-id='e7538469' size-in-bits='64' id='c8b66548'/>
    <pointer-type-def type-id='54b39496' size-in-bits='64' id='c678bebb'/>
    <pointer-type-def type-id='8a736850' size-in-bits='64' id='7a49712d'/>
    <pointer-type-def type-id='d45c4b1d' size-in-bits='64' id='79e2332e'/>
    <pointer-type-def type-id='f38926fd' size-in-bits='64' id='f4df48ec'/>
    <pointer-type-def type-id='d31e7a28' size-in-bits='64' id='61c43259'/>
    <pointer-type-def type-id='79be3c52' size-in-bits='64' id='612f81d5'/>
    <pointer-type-def type-id='15045e58' size-in-bits='64' id='c3685b05'/>
    <pointer-type-def type-id='72dc4631' size-in-bits='64' id='b674abba'/>
    <pointer-type-def type-id='62d5eed7' size-in-bits='64' id='11593713'/>
    <pointer-type-def type-id='c8e15334' size-in-bits='64' id='fca425f3'/>
    <pointer-type-def type-id='69b2da8f' size-in-bits='64' id='d346e89c'/>
    <pointer-type-def type-id='51fc0fed' size-in-bits='64' id='e77367d2'/>
    <pointer-type-def type-id='b86fa1cc' size-in-bits='64' id='99dede37'/>
    <pointer-type-def type-id='1560fc1f' size-in-bits='64' id='382167bc'/>
    <pointer-type-def type-id='440e0638' size-in-bits='64' id='e9cad787'/>
    <pointer-type-def type-id='e3d7a773' size-in-bits='64' id='cb65c2d8'/>
    <pointer-type-def type-id='f9dc6bbf' size-in-bits='64' id='acdd6aa4'/>
    <pointer-type-def type-id='19382995' size-in-bits='64' id='01ab780e'/>
    <pointer-type-def type-id='e5d0ccc5' size-in-bits='64' id='f8137592'/>
    <pointer-type-def type-id='17d7b0ec' size-in-bits='64' id='dd2d013f'/>
    <pointer-type-def type-id='796e13ae' size-in-bits='64' id='59d2bf58'/>
    <pointer-type-def type-id='f0e5abcc' size-in-bits='64' id='767206be'/>
    <pointer-type-def type-id='3482926d' size-in-bits='64' id='78c8f8c0'/>
    <pointer-type-def type-id='e2a7bad2' size-in-bits='64' id='9466ae8c'/>
    <pointer-type-def type-id='a35d2885' size-in-bits='64' id='002df2d6'/>
    <pointer-type-def type-id='89475218' size-in-bits='64' id='6b121a33'/>
    <pointer-type-def type-id='1ce172f1' size-in-bits='64' id='18e1c412'/>
    <pointer-type-def type-id='714dac42' size-in-bits='64' id='bba55575'/>
    <pointer-type-def type-id='a05b9ada' size-in-bits='64' id='8e39c571'/>
    <pointer-type-def type-id='140ec35f' size-in-bits='64' id='03f42022'/>
    <pointer-type-def type-id='898a64b6' size-in-bits='64' id='1a76f99b'/>
    <pointer-type-def type-id='2a8e6fd5' size-in-bits='64' id='65533432'/>
    <pointer-type-def type-id='c3a92edd' size-in-bits='64' id='fb05a87c'/>
    <pointer-type-def type-id='3fb9affb' size-in-bits='64' id='451a05b2'/>
    <pointer-type-def type-id='d448e736' size-in-bits='64' id='95f5c807'/>
    <pointer-type-def type-id='efe8f280' size-in-bits='64' id='4b8ff0d5'/>
    <pointer-type-def type-id='d09d9367' size-in-bits='64' id='898dcd0c'/>
    <pointer-type-def type-id='3990376b' size-in-bits='64' id='1bea4e47'/>
    <pointer-type-def type-id='52bfd33d' size-in-bits='64' id='ddac6309'/>
    <pointer-type-def type-id='d4b3cb38' size-in-bits='64' id='0a8fc61a'/>
    <pointer-type-def type-id='9827ecde' size-in-bits='64' id='b1537c88'/>
    <pointer-type-def type-id='12b3c5e3' size-in-bits='64' id='a9f96fef'/>
    <pointer-type-def type-id='93f29d20' size-in-bits='64' id='cf82540a'/>
    <pointer-type-def type-id='d74bf057' size-in-bits='64' id='7afed4ab'/>
    <pointer-type-def type-id='f54029c6' size-in-bits='64' id='9a4237a8'/>
    <pointer-type-def type-id='f759c983' size-in-bits='64' id='99b57e7f'/>
    <pointer-type-def type-id='dd2c5dfc' size-in-bits='64' id='15afdbde'/>
    <pointer-type-def type-id='3da1c1b9' size-in-bits='64' id='32949dad'/>
    <pointer-type-def type-id='488231dd' size-in-bits='64' id='eaab7281'/>
    <pointer-type-def type-id='078f651a' size-in-bits='64' id='5b0001cb'/>
    <pointer-type-def type-id='566edcdd' size-in-bits='64' id='8cd991fe'/>
    <pointer-type-def type-id='42a0df0e' size-in-bits='64' id='48a1bbd5'/>
    <pointer-type-def type-id='cc921c7f' size-in-bits='64' id='fdc8c152'/>
    <pointer-type-def type-id='62f9ad17' size-in-bits='64' id='d6e73172'/>
    <pointer-type-def type-id='cd509019' size-in-bits='64' id='780db8c2'/>
    <pointer-type-def type-id='10ee037c' size-in-bits='64' id='acee1337'/>
    <pointer-type-def type-id='6789835f' size-in-bits='64' id='c074441c'/>
    <pointer-type-def type-id='0ce56a22' size-in-bits='64' id='a71bab6f'/>
    <pointer-type-def type-id='a8fd226c' size-in-bits='64' id='020fde95'/>
    <pointer-type-def type-id='510d23a3' size-in-bits='64' id='55735d14'/>
    <pointer-type-def type-id='e5dbea5c' size-in-bits='64' id='2467a01f'/>
    <pointer-type-def type-id='b33000c7' size-in-bits='64' id='63780293'/>
    <pointer-type-def type-id='481d6e33' size-in-bits='64' id='8ddd4d2f'/>
    <pointer-type-def type-id='8fc76c61' size-in-bits='64' id='e938adf2'/>
    <pointer-type-def type-id='032bb481' size-in-bits='64' id='f0ad1d8c'/>
    <pointer-type-def type-id='c1d9bc2b' size-in-bits='64' id='f7ac2f0c'/>
    <pointer-type-def type-id='69ade36b' size-in-bits='64' id='be0cd047'/>
    <pointer-type-def type-id='960f7872' size-in-bits='64' id='1d3066e4'/>
    <pointer-type-def type-id='6220d5c6' size-in-bits='64' id='810939a8'/>
    <pointer-type-def type-id='3d883234' size-in-bits='64' id='350ecd66'/>
    <pointer-type-def type-id='db018107' size-in-bits='64' id='6e05426b'/>
    <pointer-type-def type-id='7aaa2580' size-in-bits='64' id='450d564a'/>
    <pointer-type-def type-id='1fb344f4' size-in-bits='64' id='8a9fc786'/>
    <pointer-type-def type-id='d98b8c4c' size-in-bits='64' id='a63d952e'/>
    <pointer-type-def type-id='50321288' size-in-bits='64' id='6442e742'/>
    <pointer-type-def type-id='d0f49c40' size-in-bits='64' id='a8fd6f72'/>
    <pointer-type-def type-id='82c0d555' size-in-bits='64' id='71cc8e09'/>
    <pointer-type-def type-id='fe3e3fe5' size-in-bits='64' id='4385b6b9'/>
    <pointer-type-def type-id='71dc4a18' size-in-bits='64' id='69979b02'/>
    <pointer-type-def type-id='9871541e' size-in-bits='64' id='c3b30e98'/>
    <qualified-type-def type-id='f7ac2f0c' const='yes' id='d21665b7'/>
    <pointer-type-def type-id='d21665b7' size-in-bits='64' id='5641f627'/>
    <pointer-type-def type-id='cacc5ac3' size-in-bits='64' id='21aa8308'/>
    <pointer-type-def type-id='568cdbcf' size-in-bits='64' id='e312d83a'/>
    <pointer-type-def type-id='1869a2d3' size-in-bits='64' id='829499a7'/>
    <pointer-type-def type-id='e32aae0e' size-in-bits='64' id='7aeebc99'/>
    <pointer-type-def type-id='1ef3a935' size-in-bits='64' id='4c34a8ca'/>
    <pointer-type-def type-id='f84dee16' size-in-bits='64' id='4c3d37b9'/>
    <pointer-type-def type-id='6b4fbc8c' size-in-bits='64' id='4aed6156'/>
    <pointer-type-def type-id='e7084a8d' size-in-bits='64' id='3967ed21'/>
    <qualified-type-def type-id='4c3d37b9' const='yes' id='2534ed56'/>
    <pointer-type-def type-id='2534ed56' size-in-bits='64' id='0e51da34'/>
    <pointer-type-def type-id='24d3f48f' size-in-bits='64' id='898b4992'/>
    <pointer-type-def type-id='45ca8e8b' size-in-bits='64' id='96656ed2'/>
    <pointer-type-def type-id='11fae5a5' size-in-bits='64' id='8380cdb8'/>
    <pointer-type-def type-id='4f8dfbb7' size-in-bits='64' id='d6b47a2b'/>
    <pointer-type-def type-id='8a7bb042' size-in-bits='64' id='badd54bd'/>
    <pointer-type-def type-id='7fc17c81' size-in-bits='64' id='a146f3cd'/>
    <pointer-type-def type-id='4ff83378' size-in-bits='64' id='47bccf09'/>
    <pointer-type-def type-id='5b2902c5' size-in-bits='64' id='98042c62'/>
    <pointer-type-def type-id='41db69bb' size-in-bits='64' id='2283bd80'/>
    <pointer-type-def type-id='60581611' size-in-bits='64' id='0a1e529a'/>
    <pointer-type-def type-id='61ebb4b7' size-in-bits='64' id='056a61b2'/>
    <pointer-type-def type-id='4ef3724f' size-in-bits='64' id='7adca02a'/>
    <pointer-type-def type-id='5934ae3a' size-in-bits='64' id='4d87649f'/>
    <pointer-type-def type-id='6b3eaa02' size-in-bits='64' id='d7d3ed6f'/>
    <pointer-type-def type-id='6b45aaf6' size-in-bits='64' id='bab348c1'/>
    <pointer-type-def type-id='6c6e3e55' size-in-bits='64' id='a093d486'/>
    <pointer-type-def type-id='3c641fc4' size-in-bits='64' id='d23b78c3'/>
    <pointer-type-def type-id='4b1810ce' size-in-bits='64' id='a4120141'/>
    <pointer-type-def type-id='fe919e40' size-in-bits='64' id='2eb7aa17'/>
    <pointer-type-def type-id='d6f61f91' size-in-bits='64' id='72a84300'/>
    <pointer-type-def type-id='d239672c' size-in-bits='64' id='e168e503'/>
    <pointer-type-def type-id='8640118f' size-in-bits='64' id='50032f36'/>
    <pointer-type-def type-id='4d2cd815' size-in-bits='64' id='3936dd2e'/>
    <pointer-type-def type-id='ad7a9a99' size-in-bits='64' id='61950762'/>
    <pointer-type-def type-id='8878e591' size-in-bits='64' id='64f381de'/>
    <pointer-type-def type-id='b3517bc7' size-in-bits='64' id='31a79678'/>
    <pointer-type-def type-id='e6bd0560' size-in-bits='64' id='06471a95'/>
    <pointer-type-def type-id='0fe1fb63' size-in-bits='64' id='cd02d157'/>
    <pointer-type-def type-id='c54b66ed' size-in-bits='64' id='4f5a3d64'/>
    <pointer-type-def type-id='abf3ecb9' size-in-bits='64' id='3216b7dc'/>
    <pointer-type-def type-id='bd965730' size-in-bits='64' id='bebfd09f'/>
    <pointer-type-def type-id='a9452b61' size-in-bits='64' id='443297cc'/>
    <pointer-type-def type-id='c28c4cc8' size-in-bits='64' id='7c14de6a'/>
    <pointer-type-def type-id='7bf1684d' size-in-bits='64' id='e28dd5c8'/>
    <pointer-type-def type-id='f193b405' size-in-bits='64' id='d7d24bb9'/>
    <pointer-type-def type-id='97159638' size-in-bits='64' id='19080d6b'/>
    <pointer-type-def type-id='a9e46400' size-in-bits='64' id='f195ee83'/>
    <pointer-type-def type-id='6a9648a0' size-in-bits='64' id='5dd1302f'/>
    <pointer-type-def type-id='2f51d32f' size-in-bits='64' id='7f11803b'/>
    <pointer-type-def type-id='a7eb43e8' size-in-bits='64' id='e01930c3'/>
    <pointer-type-def type-id='5553b7cb' size-in-bits='64' id='31f64d8f'/>
    <pointer-type-def type-id='2290ddd3' size-in-bits='64' id='4dd79cd8'/>
    <pointer-type-def type-id='e8e9c897' size-in-bits='64' id='fc3e158c'/>
    <pointer-type-def type-id='55fb2a67' size-in-bits='64' id='2849e23b'/>
    <pointer-type-def type-id='99da5066' size-in-bits='64' id='3d074ae7'/>
    <pointer-type-def type-id='f2c1821d' size-in-bits='64' id='019a98ba'/>
    <pointer-type-def type-id='e149839e' size-in-bits='64' id='6742cd67'/>
    <pointer-type-def type-id='9ada1a67' size-in-bits='64' id='038d8de4'/>
    <pointer-type-def type-id='acc5cdc8' size-in-bits='64' id='8c5ed7d5'/>
    <pointer-type-def type-id='64c03609' size-in-bits='64' id='8d38c562'/>
    <pointer-type-def type-id='309d3e1d' size-in-bits='64' id='8b1d1f0a'/>
    <pointer-type-def type-id='e7eade1f' size-in-bits='64' id='56fca4c0'/>
    <pointer-type-def type-id='5466c660' size-in-bits='64' id='6d05c4da'/>
    <pointer-type-def type-id='3d74a51a' size-in-bits='64' id='02606ce1'/>
    <pointer-type-def type-id='a393a2ff' size-in-bits='64' id='f5b9a410'/>
    <pointer-type-def type-id='be1a7bd6' size-in-bits='64' id='17c3c7ef'/>
    <pointer-type-def type-id='a5626026' size-in-bits='64' id='4266ab73'/>
    <pointer-type-def type-id='2c61bae2' size-in-bits='64' id='1b93926c'/>
    <pointer-type-def type-id='e2ba47e4' size-in-bits='64' id='08246186'/>
    <pointer-type-def type-id='131716af' size-in-bits='64' id='9987f8d3'/>
    <pointer-type-def type-id='8a9e027e' size-in-bits='64' id='ec1db1a0'/>
    <pointer-type-def type-id='bdcfe7dd' size-in-bits='64' id='101a7d41'/>
    <pointer-type-def type-id='d23268dd' size-in-bits='64' id='288be741'/>
    <pointer-type-def type-id='170eff8c' size-in-bits='64' id='6f7c73fe'/>
    <pointer-type-def type-id='90940321' size-in-bits='64' id='6a2da9e5'/>
    <pointer-type-def type-id='7ab932b5' size-in-bits='64' id='cd589759'/>
    <pointer-type-def type-id='808f7b7e' size-in-bits='64' id='2a855db0'/>
    <pointer-type-def type-id='30ca7719' size-in-bits='64' id='85cf59fd'/>
    <pointer-type-def type-id='d3509f75' size-in-bits='64' id='01f1c8e9'/>
    <pointer-type-def type-id='7b8bb23d' size-in-bits='64' id='8d616491'/>
    <pointer-type-def type-id='8b0179d0' size-in-bits='64' id='7e8bcbca'/>
    <pointer-type-def type-id='5253cff6' size-in-bits='64' id='7a172a60'/>
    <pointer-type-def type-id='7951ac46' size-in-bits='64' id='12953820'/>
    <pointer-type-def type-id='f9299870' size-in-bits='64' id='021a5a9a'/>
    <pointer-type-def type-id='c8be2d84' size-in-bits='64' id='75aea97e'/>
    <pointer-type-def type-id='5758e3dd' size-in-bits='64' id='85719bb1'/>
    <pointer-type-def type-id='499d2b0e' size-in-bits='64' id='7192ee10'/>
    <pointer-type-def type-id='963531f6' size-in-bits='64' id='86c8db80'/>
    <pointer-type-def type-id='d4dbfeba' size-in-bits='64' id='9244235c'/>
    <pointer-type-def type-id='69871ae3' size-in-bits='64' id='ed57c357'/>
    <pointer-type-def type-id='6c11499f' size-in-bits='64' id='b2dfc44b'/>
    <pointer-type-def type-id='4f95c1e9' size-in-bits='64' id='1001fdbd'/>
    <pointer-type-def type-id='45d875ec' size-in-bits='64' id='9e6a5cde'/>
    <pointer-type-def type-id='d1f607d5' size-in-bits='64' id='4a8f44f1'/>
    <pointer-type-def type-id='956d0696' size-in-bits='64' id='b5f7aed0'/>
    <pointer-type-def type-id='0d5b72c1' size-in-bits='64' id='b52d7d9d'/>
    <pointer-type-def type-id='14e88afb' size-in-bits='64' id='ec32c28f'/>
    <pointer-type-def type-id='8ef2b82f' size-in-bits='64' id='b2228cc3'/>
    <pointer-type-def type-id='03cced01' size-in-bits='64' id='f57032b5'/>
    <pointer-type-def type-id='20324cb5' size-in-bits='64' id='ba54daa1'/>
    <pointer-type-def type-id='82c3c702' size-in-bits='64' id='ec23f7f4'/>
    <pointer-type-def type-id='a7e26bbd' size-in-bits='64' id='f29ae521'/>
    <pointer-type-def type-id='2ce19b47' size-in-bits='64' id='e6680203'/>
    <pointer-type-def type-id='fea8ca12' size-in-bits='64' id='bd78a9c4'/>
    <pointer-type-def type-id='db894316' size-in-bits='64' id='4b306050'/>
    <pointer-type-def type-id='ad7eb8c1' size-in-bits='64' id='51e752c5'/>
    <pointer-type-def type-id='a64c6264' size-in-bits='64' id='c1b4e0e6'/>
    <pointer-type-def type-id='5a7a1ce6' size-in-bits='64' id='5bc61c38'/>
    <pointer-type-def type-id='c0130588' size-in-bits='64' id='132e15c2'/>
    <pointer-type-def type-id='0c7f62fd' size-in-bits='64' id='06684b71'/>
    <pointer-type-def type-id='17f9cc6d' size-in-bits='64' id='eb5d28c1'/>
    <pointer-type-def type-id='6ccb52df' size-in-bits='64' id='61085e33'/>
    <pointer-type-def type-id='0687a5c7' size-in-bits='64' id='13ca294b'/>
    <pointer-type-def type-id='7b73fe05' size-in-bits='64' id='c5a42b59'/>
    <pointer-type-def type-id='54fa39be' size-in-bits='64' id='5ab63fb8'/>
    <pointer-type-def type-id='c1f980d8' size-in-bits='64' id='7efe788a'/>
    <pointer-type-def type-id='f54fa8a5' size-in-bits='64' id='b6bcd659'/>
    <pointer-type-def type-id='096d7a53' size-in-bits='64' id='8e9fdda7'/>
    <pointer-type-def type-id='4f90199c' size-in-bits='64' id='91369d3e'/>
    <pointer-type-def type-id='491f509a' size-in-bits='64' id='07f302d4'/>
    <pointer-type-def type-id='30f85475' size-in-bits='64' id='17286e19'/>
    <pointer-type-def type-id='3efe1d6b' size-in-bits='64' id='e58994f7'/>
    <pointer-type-def type-id='8e271888' size-in-bits='64' id='6ccf91e2'/>
    <pointer-type-def type-id='f37ddedd' size-in-bits='64' id='fef9a329'/>
    <pointer-type-def type-id='705a02b9' size-in-bits='64' id='67fab385'/>
    <pointer-type-def type-id='fad3d297' size-in-bits='64' id='012ddecb'/>
    <pointer-type-def type-id='32f8d15d' size-in-bits='64' id='056399c1'/>
    <pointer-type-def type-id='2aa5e7c1' size-in-bits='64' id='b8522835'/>
    <pointer-type-def type-id='cf977568' size-in-bits='64' id='8cb1696a'/>
    <pointer-type-def type-id='25d1f4e1' size-in-bits='64' id='2099ad35'/>
    <pointer-type-def type-id='73e493e1' size-in-bits='64' id='4077ef2d'/>
    <pointer-type-def type-id='b492e126' size-in-bits='64' id='f9466528'/>
    <pointer-type-def type-id='b190521b' size-in-bits='64' id='7f520a3f'/>
    <pointer-type-def type-id='b703c7d1' size-in-bits='64' id='43451c35'/>
    <pointer-type-def type-id='17bac60d' size-in-bits='64' id='044050e9'/>
    <pointer-type-def type-id='4fca863f' size-in-bits='64' id='a8878173'/>
    <pointer-type-def type-id='53fb15cb' size-in-bits='64' id='bc64d3cf'/>
    <qualified-type-def type-id='4266ab73' const='yes' id='66209888'/>
    <pointer-type-def type-id='66209888' size-in-bits='64' id='67504706'/>
    <pointer-type-def type-id='4266ab73' size-in-bits='64' id='e09fbd1b'/>
    <pointer-type-def type-id='695d54a8' size-in-bits='64' id='e13ac6e9'/>
    <pointer-type-def type-id='f533588b' size-in-bits='64' id='14773187'/>
    <pointer-type-def type-id='a281fdd4' size-in-bits='64' id='0a53e59e'/>
    <pointer-type-def type-id='1e07df9f' size-in-bits='64' id='cb0b27f3'/>
    <pointer-type-def type-id='80fb9ca5' size-in-bits='64' id='5b475e59'/>
    <pointer-type-def type-id='b9e9b600' size-in-bits='64' id='9f44daaa'/>
    <pointer-type-def type-id='158964fc' size-in-bits='64' id='bfe381d7'/>
    <pointer-type-def type-id='b1b536de' size-in-bits='64' id='b5f7d200'/>
    <pointer-type-def type-id='2242446f' size-in-bits='64' id='5b34aaf3'/>
    <pointer-type-def type-id='0225069f' size-in-bits='64' id='65511263'/>
    <pointer-type-def type-id='e79c24cd' size-in-bits='64' id='e84a3339'/>
    <pointer-type-def type-id='7c5f78b8' size-in-bits='64' id='2fad69b2'/>
    <pointer-type-def type-id='41a9ca41' size-in-bits='64' id='4b831cba'/>
    <pointer-type-def type-id='9c863452' size-in-bits='64' id='e70ca8a3'/>
    <pointer-type-def type-id='81e6d941' size-in-bits='64' id='db197f92'/>
    <pointer-type-def type-id='6e25633c' size-in-bits='64' id='2a987267'/>
    <pointer-type-def type-id='3c4fcf97' size-in-bits='64' id='cf3c908b'/>
    <pointer-type-def type-id='b205c221' size-in-bits='64' id='e59d0e44'/>
    <pointer-type-def type-id='7c384f18' size-in-bits='64' id='880e1851'/>
    <pointer-type-def type-id='2322bd3f' size-in-bits='64' id='bcbf69a4'/>
    <pointer-type-def type-id='ff3a0188' size-in-bits='64' id='2a2b9819'/>
    <pointer-type-def type-id='f7f2b039' size-in-bits='64' id='d05124fc'/>
    <pointer-type-def type-id='54ee0d7f' size-in-bits='64' id='3f95399c'/>
    <pointer-type-def type-id='a1dd76e1' size-in-bits='64' id='53a4c1dc'/>
    <pointer-type-def type-id='b9c9a5c0' size-in-bits='64' id='32246342'/>
    <pointer-type-def type-id='1dbe8c36' size-in-bits='64' id='49917a70'/>
    <pointer-type-def type-id='b538dc93' size-in-bits='64' id='42f073b7'/>
    <pointer-type-def type-id='f772fe7c' size-in-bits='64' id='e77f3586'/>
    <pointer-type-def type-id='9c1c093a' size-in-bits='64' id='79ed640c'/>
    <pointer-type-def type-id='acb0897a' size-in-bits='64' id='dcdc2704'/>
    <pointer-type-def type-id='ac5790bb' size-in-bits='64' id='ecaad5bf'/>
    <pointer-type-def type-id='2f110426' size-in-bits='64' id='55ba77b8'/>
    <pointer-type-def type-id='6058d1a3' size-in-bits='64' id='446d928f'/>
    <pointer-type-def type-id='e0e37a39' size-in-bits='64' id='af3b614d'/>
    <pointer-type-def type-id='0f27716b' size-in-bits='64' id='a945841f'/>
    <pointer-type-def type-id='1fc8a7e4' size-in-bits='64' id='08e7b196'/>
    <pointer-type-def type-id='54f17310' size-in-bits='64' id='a554e1ca'/>
    <pointer-type-def type-id='c894953d' size-in-bits='64' id='d8e6b335'/>
    <pointer-type-def type-id='a84c031d' size-in-bits='64' id='26a90f95'/>
    <qualified-type-def type-id='8a4a0f15' const='yes' id='ce38cb85'/>
    <pointer-type-def type-id='ce38cb85' size-in-bits='64' id='5268a47d'/>
    <qualified-type-def type-id='f64c2a9c' const='yes' id='c822312c'/>
    <pointer-type-def type-id='c822312c' size-in-bits='64' id='13d32c72'/>
    <qualified-type-def type-id='7376472f' const='yes' id='b950c19f'/>
    <pointer-type-def type-id='b950c19f' size-in-bits='64' id='6f20efef'/>
    <qualified-type-def type-id='d763119a' const='yes' id='e03b732a'/>
    <pointer-type-def type-id='e03b732a' size-in-bits='64' id='fd960900'/>
    <qualified-type-def type-id='44ccf366' const='yes' id='792f2496'/>
    <pointer-type-def type-id='792f2496' size-in-bits='64' id='8136d3f4'/>
    <qualified-type-def type-id='cf25ae1f' const='yes' id='7b957b0f'/>
    <pointer-type-def type-id='7b957b0f' size-in-bits='64' id='b150db3f'/>
    <qualified-type-def type-id='c0a7f74a' const='yes' id='9b0d9c9a'/>
    <pointer-type-def type-id='9b0d9c9a' size-in-bits='64' id='c66da910'/>
    <qualified-type-def type-id='5cf1227d' const='yes' id='b211d9ad'/>
    <pointer-type-def type-id='b211d9ad' size-in-bits='64' id='d9196f85'/>
    <pointer-type-def type-id='2e5f9609' size-in-bits='64' id='43e89ab5'/>
    <qualified-type-def type-id='f0757373' const='yes' id='36655083'/>
    <pointer-type-def type-id='36655083' size-in-bits='64' id='4a7dfa0b'/>
    <qualified-type-def type-id='7e17b3c9' const='yes' id='06e1ef39'/>
    <pointer-type-def type-id='06e1ef39' size-in-bits='64' id='e8ab5ae9'/>
    <qualified-type-def type-id='43bb84e4' const='yes' id='2b0beaf4'/>
    <pointer-type-def type-id='2b0beaf4' size-in-bits='64' id='a1c2bb7a'/>
    <qualified-type-def type-id='de89f395' const='yes' id='dfe0b6e5'/>
    <pointer-type-def type-id='dfe0b6e5' size-in-bits='64' id='3dbfc7dd'/>
    <qualified-type-def type-id='b972e4dc' const='yes' id='430c50ac'/>
    <pointer-type-def type-id='430c50ac' size-in-bits='64' id='1262c2f2'/>
    <qualified-type-def type-id='781acdd4' const='yes' id='fe05af04'/>
    <pointer-type-def type-id='fe05af04' size-in-bits='64' id='10f2c56a'/>
    <qualified-type-def type-id='976d035c' const='yes' id='b32e6dac'/>
    <pointer-type-def type-id='b32e6dac' size-in-bits='64' id='981669f2'/>
    <qualified-type-def type-id='101eeadc' const='yes' id='64b374cc'/>
    <pointer-type-def type-id='64b374cc' size-in-bits='64' id='6c810612'/>
    <qualified-type-def type-id='d737430b' const='yes' id='30262b1b'/>
    <pointer-type-def type-id='30262b1b' size-in-bits='64' id='fd15fe23'/>
    <qualified-type-def type-id='b43c3e8d' const='yes' id='7e0705dd'/>
    <pointer-type-def type-id='7e0705dd' size-in-bits='64' id='5c0e63d5'/>
    <qualified-type-def type-id='a0d65be6' const='yes' id='7b3088b6'/>
    <pointer-type-def type-id='7b3088b6' size-in-bits='64' id='89670d94'/>
    <qualified-type-def type-id='d6339dab' const='yes' id='3596c25b'/>
    <pointer-type-def type-id='3596c25b' size-in-bits='64' id='cd5417e3'/>
    <qualified-type-def type-id='0cbeb456' const='yes' id='bd54bda6'/>
    <pointer-type-def type-id='bd54bda6' size-in-bits='64' id='98666364'/>
    <qualified-type-def type-id='1d11264c' const='yes' id='f4f1c4bc'/>
    <pointer-type-def type-id='f4f1c4bc' size-in-bits='64' id='2e987822'/>
    <qualified-type-def type-id='aa79b1a3' const='yes' id='aed32eb3'/>
    <pointer-type-def type-id='aed32eb3' size-in-bits='64' id='cf725adb'/>
    <qualified-type-def type-id='e63ee71d' const='yes' id='154e932d'/>
    <pointer-type-def type-id='154e932d' size-in-bits='64' id='91b17405'/>
    <qualified-type-def type-id='91c80148' const='yes' id='10cd1ad8'/>
    <pointer-type-def type-id='10cd1ad8' size-in-bits='64' id='64e16af6'/>
    <qualified-type-def type-id='8a736850' const='yes' id='29c9e3a0'/>
    <pointer-type-def type-id='29c9e3a0' size-in-bits='64' id='52d1323e'/>
    <qualified-type-def type-id='f38926fd' const='yes' id='369717ed'/>
    <pointer-type-def type-id='369717ed' size-in-bits='64' id='b6da6e45'/>
    <qualified-type-def type-id='15045e58' const='yes' id='28fbc0e8'/>
    <pointer-type-def type-id='28fbc0e8' size-in-bits='64' id='46507166'/>
    <qualified-type-def type-id='72dc4631' const='yes' id='cb2bca81'/>
    <pointer-type-def type-id='cb2bca81' size-in-bits='64' id='80f00b31'/>
    <qualified-type-def type-id='51fc0fed' const='yes' id='055aa01d'/>
    <pointer-type-def type-id='055aa01d' size-in-bits='64' id='a4aa3695'/>
    <qualified-type-def type-id='b86fa1cc' const='yes' id='12a75a5c'/>
    <pointer-type-def type-id='12a75a5c' size-in-bits='64' id='d37367c2'/>
    <qualified-type-def type-id='440e0638' const='yes' id='00214b88'/>
    <pointer-type-def type-id='00214b88' size-in-bits='64' id='d66a1006'/>
    <qualified-type-def type-id='f9dc6bbf' const='yes' id='0e3799cf'/>
    <pointer-type-def type-id='0e3799cf' size-in-bits='64' id='4687437f'/>
    <qualified-type-def type-id='19382995' const='yes' id='dfe20625'/>
    <pointer-type-def type-id='dfe20625' size-in-bits='64' id='7fcf899d'/>
    <qualified-type-def type-id='17d7b0ec' const='yes' id='bacc523c'/>
    <pointer-type-def type-id='bacc523c' size-in-bits='64' id='25a538a2'/>
    <qualified-type-def type-id='3482926d' const='yes' id='81a317dd'/>
    <pointer-type-def type-id='81a317dd' size-in-bits='64' id='0abeb9d5'/>
    <qualified-type-def type-id='89475218' const='yes' id='ab6d1f08'/>
    <pointer-type-def type-id='ab6d1f08' size-in-bits='64' id='fec80286'/>
    <qualified-type-def type-id='714dac42' const='yes' id='42411852'/>
    <pointer-type-def type-id='42411852' size-in-bits='64' id='c47984e8'/>
    <qualified-type-def type-id='140ec35f' const='yes' id='c206252f'/>
    <pointer-type-def type-id='c206252f' size-in-bits='64' id='74ac46df'/>
    <qualified-type-def type-id='c3a92edd' const='yes' id='61e3036d'/>
    <pointer-type-def type-id='61e3036d' size-in-bits='64' id='5f5e28c5'/>
    <qualified-type-def type-id='3fb9affb' const='yes' id='47908deb'/>
    <pointer-type-def type-id='47908deb' size-in-bits='64' id='698f26d3'/>
    <qualified-type-def type-id='d448e736' const='yes' id='2fc47846'/>
    <pointer-type-def type-id='2fc47846' size-in-bits='64' id='9e499204'/>
    <qualified-type-def type-id='d09d9367' const='yes' id='5af820f7'/>
    <pointer-type-def type-id='5af820f7' size-in-bits='64' id='119bbbe7'/>
    <qualified-type-def type-id='078f651a' const='yes' id='51ef9bca'/>
    <pointer-type-def type-id='51ef9bca' size-in-bits='64' id='dc3261a0'/>
    <qualified-type-def type-id='566edcdd' const='yes' id='a35af86d'/>
    <pointer-type-def type-id='a35af86d' size-in-bits='64' id='6f34d7c5'/>
    <qualified-type-def type-id='cc921c7f' const='yes' id='d039efef'/>
    <pointer-type-def type-id='d039efef' size-in-bits='64' id='9034731f'/>
    <qualified-type-def type-id='0ce56a22' const='yes' id='162eb092'/>
    <pointer-type-def type-id='162eb092' size-in-bits='64' id='a38031a8'/>
    <qualified-type-def type-id='e5dbea5c' const='yes' id='7b09990c'/>
    <pointer-type-def type-id='7b09990c' size-in-bits='64' id='d61c16d2'/>
    <qualified-type-def type-id='032bb481' const='yes' id='82c7a771'/>
    <pointer-type-def type-id='82c7a771' size-in-bits='64' id='3b4c7441'/>
    <qualified-type-def type-id='c1d9bc2b' const='yes' id='6972e8db'/>
    <pointer-type-def type-id='6972e8db' size-in-bits='64' id='f0e4b363'/>
    <qualified-type-def type-id='cacc5ac3' const='yes' id='3d375bd3'/>
    <pointer-type-def type-id='3d375bd3' size-in-bits='64' id='5725c8fb'/>
    <qualified-type-def type-id='e32aae0e' const='yes' id='98d4d07e'/>
    <pointer-type-def type-id='98d4d07e' size-in-bits='64' id='eb03f43c'/>
    <qualified-type-def type-id='f84dee16' const='yes' id='bc7a69c6'/>
    <pointer-type-def type-id='bc7a69c6' size-in-bits='64' id='a0b4be84'/>
    <qualified-type-def type-id='24d3f48f' const='yes' id='280bddbf'/>
    <pointer-type-def type-id='280bddbf' size-in-bits='64' id='9fadd18f'/>
    <qualified-type-def type-id='45ca8e8b' const='yes' id='5fb46b3b'/>
    <pointer-type-def type-id='5fb46b3b' size-in-bits='64' id='ba048bc3'/>
    <qualified-type-def type-id='11fae5a5' const='yes' id='a874e075'/>
    <pointer-type-def type-id='a874e075' size-in-bits='64' id='8efd358d'/>
    <qualified-type-def type-id='5b2902c5' const='yes' id='3d1bc3b5'/>
    <pointer-type-def type-id='3d1bc3b5' size-in-bits='64' id='d1b4f34d'/>
    <qualified-type-def type-id='41db69bb' const='yes' id='c1ed968b'/>
    <pointer-type-def type-id='c1ed968b' size-in-bits='64' id='ea041f73'/>
    <qualified-type-def type-id='4ef3724f' const='yes' id='690d5c7f'/>
    <pointer-type-def type-id='690d5c7f' size-in-bits='64' id='b50859cf'/>
    <qualified-type-def type-id='5934ae3a' const='yes' id='f771dd8a'/>
    <pointer-type-def type-id='f771dd8a' size-in-bits='64' id='283fe2e0'/>
    <qualified-type-def type-id='6b45aaf6' const='yes' id='19d2e3a6'/>
    <pointer-type-def type-id='19d2e3a6' size-in-bits='64' id='32fc3564'/>
    <qualified-type-def type-id='6c6e3e55' const='yes' id='3f483ae5'/>
    <pointer-type-def type-id='3f483ae5' size-in-bits='64' id='6db493dd'/>
    <qualified-type-def type-id='3c641fc4' const='yes' id='c77c4674'/>
    <pointer-type-def type-id='c77c4674' size-in-bits='64' id='66a2c5fa'/>
    <qualified-type-def type-id='4b1810ce' const='yes' id='118246de'/>
    <pointer-type-def type-id='118246de' size-in-bits='64' id='8415b21c'/>
    <qualified-type-def type-id='fe919e40' const='yes' id='ca86d3b0'/>
    <pointer-type-def type-id='ca86d3b0' size-in-bits='64' id='6c3f1b6e'/>
    <qualified-type-def type-id='d6f61f91' const='yes' id='f4869181'/>
    <pointer-type-def type-id='f4869181' size-in-bits='64' id='9ad75031'/>
    <qualified-type-def type-id='8640118f' const='yes' id='10831ebf'/>
    <pointer-type-def type-id='10831ebf' size-in-bits='64' id='9369248f'/>
    <qualified-type-def type-id='4d2cd815' const='yes' id='3b753e85'/>
    <pointer-type-def type-id='3b753e85' size-in-bits='64' id='4891ad7d'/>
    <qualified-type-def type-id='ad7a9a99' const='yes' id='50d93849'/>
    <pointer-type-def type-id='50d93849' size-in-bits='64' id='a8f3c3d9'/>
    <qualified-type-def type-id='8878e591' const='yes' id='6e10b781'/>
    <pointer-type-def type-id='6e10b781' size-in-bits='64' id='ef512231'/>
    <qualified-type-def type-id='b3517bc7' const='yes' id='1bc2ef57'/>
    <pointer-type-def type-id='1bc2ef57' size-in-bits='64' id='30df01c7'/>
    <qualified-type-def type-id='e6bd0560' const='yes' id='6d42aed0'/>
    <pointer-type-def type-id='6d42aed0' size-in-bits='64' id='f9f9738e'/>
    <qualified-type-def type-id='c54b66ed' const='yes' id='b4c377dd'/>
    <pointer-type-def type-id='b4c377dd' size-in-bits='64' id='86b5d9d5'/>
    <qualified-type-def type-id='97159638' const='yes' id='70a856e8'/>
    <pointer-type-def type-id='70a856e8' size-in-bits='64' id='1b009366'/>
    <qualified-type-def type-id='a9e46400' const='yes' id='4ffc7c10'/>
    <pointer-type-def type-id='4ffc7c10' size-in-bits='64' id='24778f4e'/>
    <qualified-type-def type-id='6a9648a0' const='yes' id='ebd9fb70'/>
    <pointer-type-def type-id='ebd9fb70' size-in-bits='64' id='a226aeae'/>
    <qualified-type-def type-id='a7eb43e8' const='yes' id='0220acb8'/>
    <pointer-type-def type-id='0220acb8' size-in-bits='64' id='eb6fa9d6'/>
    <qualified-type-def type-id='e8e9c897' const='yes' id='bf5d87a7'/>
    <pointer-type-def type-id='bf5d87a7' size-in-bits='64' id='cd3c62f7'/>
    <qualified-type-def type-id='99da5066' const='yes' id='9f222236'/>
    <pointer-type-def type-id='9f222236' size-in-bits='64' id='9ebbb214'/>
    <qualified-type-def type-id='f2c1821d' const='yes' id='f4101e6d'/>
    <pointer-type-def type-id='f4101e6d' size-in-bits='64' id='7c5fa9c5'/>
    <qualified-type-def type-id='e149839e' const='yes' id='e5436a2e'/>
    <pointer-type-def type-id='e5436a2e' size-in-bits='64' id='ed1fe44c'/>
    <qualified-type-def type-id='9ada1a67' const='yes' id='f05d4997'/>
    <pointer-type-def type-id='f05d4997' size-in-bits='64' id='1fdb1487'/>
    <qualified-type-def type-id='e7eade1f' const='yes' id='0623258f'/>
    <pointer-type-def type-id='0623258f' size-in-bits='64' id='4e5442bf'/>
    <qualified-type-def type-id='3d74a51a' const='yes' id='3f6f49aa'/>
    <pointer-type-def type-id='3f6f49aa' size-in-bits='64' id='5c30b480'/>
    <qualified-type-def type-id='a5626026' const='yes' id='e8c47896'/>
    <pointer-type-def type-id='e8c47896' size-in-bits='64' id='294a0ff4'/>
    <qualified-type-def type-id='695d54a8' const='yes' id='21d00c58'/>
    <pointer-type-def type-id='21d00c58' size-in-bits='64' id='ac839776'/>
    <qualified-type-def type-id='158964fc' const='yes' id='4c6a470c'/>
    <pointer-type-def type-id='4c6a470c' size-in-bits='64' id='714e00d2'/>
    <qualified-type-def type-id='9c863452' const='yes' id='e6efe2e2'/>
    <pointer-type-def type-id='e6efe2e2' size-in-bits='64' id='53a200d8'/>
    <qualified-type-def type-id='b205c221' const='yes' id='e03d1cf1'/>
    <pointer-type-def type-id='e03d1cf1' size-in-bits='64' id='db346cc1'/>
    <qualified-type-def type-id='2322bd3f' const='yes' id='3dc15acf'/>
    <pointer-type-def type-id='3dc15acf' size-in-bits='64' id='1c62167f'/>
    <qualified-type-def type-id='ff3a0188' const='yes' id='a95bf458'/>
    <pointer-type-def type-id='a95bf458' size-in-bits='64' id='0dc1cf76'/>
    <qualified-type-def type-id='a84c031d' const='yes' id='9b45d938'/>
    <pointer-type-def type-id='9b45d938' size-in-bits='64' id='80f4b756'/>
    <pointer-type-def type-id='403dbc71' size-in-bits='64' id='e5f872ed'/>
    <pointer-type-def type-id='d496a4ec' size-in-bits='64' id='35d2add6'/>
    <pointer-type-def type-id='fdbe17ae' size-in-bits='64' id='3e98c518'/>
    <pointer-type-def type-id='df51c7ca' size-in-bits='64' id='4e8d636c'/>
    <pointer-type-def type-id='84e1a020' size-in-bits='64' id='bbfce51a'/>
    <pointer-type-def type-id='a8d60d95' size-in-bits='64' id='4a172f21'/>
    <pointer-type-def type-id='e50b11f1' size-in-bits='64' id='6150ae3d'/>
    <pointer-type-def type-id='8327479c' size-in-bits='64' id='8a8dc57e'/>
    <pointer-type-def type-id='9060548e' size-in-bits='64' id='8a2addd0'/>
    <pointer-type-def type-id='35af5340' size-in-bits='64' id='e15398ca'/>
    <pointer-type-def type-id='a628e3e6' size-in-bits='64' id='a8791f00'/>
    <pointer-type-def type-id='942083de' size-in-bits='64' id='1afbd0a0'/>
    <pointer-type-def type-id='96db2499' size-in-bits='64' id='d112309d'/>
    <pointer-type-def type-id='78c287dd' size-in-bits='64' id='445d9f09'/>
    <pointer-type-def type-id='cacf0f16' size-in-bits='64' id='36b5e028'/>
    <pointer-type-def type-id='1a964bf8' size-in-bits='64' id='227472b2'/>
    <qualified-type-def type-id='80f4b756' const='yes' id='b99c00c9'/>
    <pointer-type-def type-id='b99c00c9' size-in-bits='64' id='13956559'/>
    <pointer-type-def type-id='cf0e838a' size-in-bits='64' id='2ffd9064'/>
    <pointer-type-def type-id='5d4f3a1d' size-in-bits='64' id='a946e419'/>
    <qualified-type-def type-id='a0eb0f08' const='yes' id='c80c3491'/>
    <pointer-type-def type-id='c80c3491' size-in-bits='64' id='a6370261'/>
    <qualified-type-def type-id='a6c45d85' const='yes' id='73f3791e'/>
    <pointer-type-def type-id='73f3791e' size-in-bits='64' id='bc47ccdc'/>
    <qualified-type-def type-id='3ff5601b' const='yes' id='922df12b'/>
    <pointer-type-def type-id='922df12b' size-in-bits='64' id='1f526493'/>
    <qualified-type-def type-id='9da381c4' const='yes' id='f07b7694'/>
    <pointer-type-def type-id='f07b7694' size-in-bits='64' id='505bed1a'/>
    <pointer-type-def type-id='9e36e400' size-in-bits='64' id='c7000d92'/>
    <pointer-type-def type-id='b525c3ea' size-in-bits='64' id='bcc3ffec'/>
    <pointer-type-def type-id='a71af175' size-in-bits='64' id='862aa2f9'/>
    <pointer-type-def type-id='71874c06' size-in-bits='64' id='10e5c7e8'/>
    <pointer-type-def type-id='a0eb0f08' size-in-bits='64' id='7408d286'/>
    <pointer-type-def type-id='c7d6ebf9' size-in-bits='64' id='1d4aa2cd'/>
    <pointer-type-def type-id='a6c45d85' size-in-bits='64' id='361f7a7d'/>
    <pointer-type-def type-id='9da381c4' size-in-bits='64' id='cb785ebf'/>
    <pointer-type-def type-id='ee31ee44' size-in-bits='64' id='256d5229'/>
    <pointer-type-def type-id='35ae2943' size-in-bits='64' id='06dc5d8f'/>
    <pointer-type-def type-id='3aa3bd99' size-in-bits='64' id='a871444d'/>
    <pointer-type-def type-id='1fed130e' size-in-bits='64' id='14cd5b18'/>
    <pointer-type-def type-id='60d128c7' size-in-bits='64' id='d09a3213'/>
    <pointer-type-def type-id='2849d5da' size-in-bits='64' id='c47b576c'/>
    <pointer-type-def type-id='5d310870' size-in-bits='64' id='deaf63da'/>
    <pointer-type-def type-id='9a33fc76' size-in-bits='64' id='bff15538'/>
    <pointer-type-def type-id='ae2eaa42' size-in-bits='64' id='0838a534'/>
    <pointer-type-def type-id='6163fa60' size-in-bits='64' id='9bb828fa'/>
    <pointer-type-def type-id='cfe24fb5' size-in-bits='64' id='ecaf94d1'/>
    <pointer-type-def type-id='754aa37f' size-in-bits='64' id='3471896b'/>
    <pointer-type-def type-id='4bacf465' size-in-bits='64' id='e531acd9'/>
    <pointer-type-def type-id='c7209634' size-in-bits='64' id='fbd92386'/>
    <pointer-type-def type-id='653a8f98' size-in-bits='64' id='e5a2ed9a'/>
    <pointer-type-def type-id='e9f22b70' size-in-bits='64' id='c18ed17a'/>
    <pointer-type-def type-id='09fb11ce' size-in-bits='64' id='edf42fa0'/>
    <pointer-type-def type-id='fd86e6a5' size-in-bits='64' id='cef58769'/>
    <pointer-type-def type-id='97d5fd3b' size-in-bits='64' id='4deaee4f'/>
    <pointer-type-def type-id='54bd90dc' size-in-bits='64' id='3012543e'/>
    <pointer-type-def type-id='7c851f00' size-in-bits='64' id='2f3de77a'/>
    <pointer-type-def type-id='3df42366' size-in-bits='64' id='93a0cbd0'/>
    <pointer-type-def type-id='698e202a' size-in-bits='64' id='537d5cf4'/>
    <pointer-type-def type-id='19a8ac5a' size-in-bits='64' id='dec2112c'/>
    <pointer-type-def type-id='573febb8' size-in-bits='64' id='aa6944c2'/>
    <pointer-type-def type-id='f513c5c9' size-in-bits='64' id='3e37faa5'/>
    <pointer-type-def type-id='ea4f50cc' size-in-bits='64' id='00f9582e'/>
    <pointer-type-def type-id='161abf81' size-in-bits='64' id='9dc39e75'/>
    <pointer-type-def type-id='1513e263' size-in-bits='64' id='f12dfdb7'/>
    <pointer-type-def type-id='9e6ce6e4' size-in-bits='64' id='a97d174e'/>
    <pointer-type-def type-id='bd6afe78' size-in-bits='64' id='e9e43b32'/>
    <pointer-type-def type-id='6b7fd93f' size-in-bits='64' id='33671443'/>
    <pointer-type-def type-id='ca7ac103' size-in-bits='64' id='4953535f'/>
    <pointer-type-def type-id='999dd9bf' size-in-bits='64' id='be13a003'/>
    <pointer-type-def type-id='7c540509' size-in-bits='64' id='3bda7615'/>
    <pointer-type-def type-id='643bc9ff' size-in-bits='64' id='53bc735b'/>
    <pointer-type-def type-id='c3babcb4' size-in-bits='64' id='3ea73746'/>
    <pointer-type-def type-id='b6728c0b' size-in-bits='64' id='62484ccf'/>
    <pointer-type-def type-id='f53a145a' size-in-bits='64' id='65a8438c'/>
    <pointer-type-def type-id='c69163b8' size-in-bits='64' id='f108b422'/>
    <pointer-type-def type-id='c14e989b' size-in-bits='64' id='08f152cf'/>
    <pointer-type-def type-id='192b10d5' size-in-bits='64' id='92a8b041'/>
    <pointer-type-def type-id='046828ed' size-in-bits='64' id='f9679889'/>
    <pointer-type-def type-id='e331e3fd' size-in-bits='64' id='3cf46d39'/>
    <pointer-type-def type-id='5be799ba' size-in-bits='64' id='23d76f14'/>
    <pointer-type-def type-id='f0706b56' size-in-bits='64' id='37a59fb0'/>
    <pointer-type-def type-id='9174b752' size-in-bits='64' id='04b58674'/>
    <pointer-type-def type-id='21e3607c' size-in-bits='64' id='c1f1a13e'/>
    <pointer-type-def type-id='9f4b4486' size-in-bits='64' id='ef9a7be8'/>
    <pointer-type-def type-id='9b191408' size-in-bits='64' id='74fc0362'/>
    <pointer-type-def type-id='a8151ea3' size-in-bits='64' id='d21c81b7'/>
    <pointer-type-def type-id='1bd392bf' size-in-bits='64' id='0b9c7fe3'/>
    <pointer-type-def type-id='9e67b6c7' size-in-bits='64' id='584d7ef3'/>
    <pointer-type-def type-id='18b99aac' size-in-bits='64' id='94c12406'/>
    <pointer-type-def type-id='47908554' size-in-bits='64' id='bdb550f6'/>
    <pointer-type-def type-id='88ff48d3' size-in-bits='64' id='5504f4ff'/>
    <pointer-type-def type-id='b37a1dd0' size-in-bits='64' id='fc075b1a'/>
    <pointer-type-def type-id='6603a71f' size-in-bits='64' id='d7f0602b'/>
    <pointer-type-def type-id='d169b83f' size-in-bits='64' id='b4aea643'/>
    <pointer-type-def type-id='0ea7cbab' size-in-bits='64' id='ebfc2f2f'/>
    <pointer-type-def type-id='bdee9fde' size-in-bits='64' id='b029bbb0'/>
    <pointer-type-def type-id='143fab48' size-in-bits='64' id='58ecf7f2'/>
    <pointer-type-def type-id='ec190173' size-in-bits='64' id='27b13fbf'/>
    <pointer-type-def type-id='53353eff' size-in-bits='64' id='5ad15f5b'/>
    <pointer-type-def type-id='032675a2' size-in-bits='64' id='d26b2424'/>
    <pointer-type-def type-id='53f44979' size-in-bits='64' id='392981d5'/>
    <pointer-type-def type-id='7432eb50' size-in-bits='64' id='efff1302'/>
    <pointer-type-def type-id='c2a657a2' size-in-bits='64' id='a858609c'/>
    <pointer-type-def type-id='52177532' size-in-bits='64' id='5144f99c'/>
    <pointer-type-def type-id='bc52cd7c' size-in-bits='64' id='8305ed36'/>
    <pointer-type-def type-id='11ae94a7' size-in-bits='64' id='210de46b'/>
    <pointer-type-def type-id='e2b99bb2' size-in-bits='64' id='d45518ac'/>
    <pointer-type-def type-id='4bf89214' size-in-bits='64' id='3fe1072e'/>
    <pointer-type-def type-id='7dac29d2' size-in-bits='64' id='c8fe3b64'/>
    <pointer-type-def type-id='9ff66feb' size-in-bits='64' id='c01d074f'/>
    <pointer-type-def type-id='33897acd' size-in-bits='64' id='2b5a1e99'/>
    <pointer-type-def type-id='4874e2e0' size-in-bits='64' id='074c45fa'/>
    <pointer-type-def type-id='5a6bf0be' size-in-bits='64' id='65703010'/>
    <pointer-type-def type-id='e2dc4c14' size-in-bits='64' id='90f4f5e6'/>
    <pointer-type-def type-id='2478b51a' size-in-bits='64' id='a4f2fd84'/>
    <pointer-type-def type-id='82e452ce' size-in-bits='64' id='046a2aa8'/>
    <pointer-type-def type-id='ccf8a8f3' size-in-bits='64' id='d0625647'/>
    <pointer-type-def type-id='9a4e9181' size-in-bits='64' id='77cb72b5'/>
    <pointer-type-def type-id='00c5dcae' size-in-bits='64' id='db148be8'/>
    <pointer-type-def type-id='01c099ae' size-in-bits='64' id='0d292c98'/>
    <pointer-type-def type-id='78a5f952' size-in-bits='64' id='454b45ac'/>
    <pointer-type-def type-id='7b1a3c00' size-in-bits='64' id='d74d233a'/>
    <pointer-type-def type-id='04ddd20d' size-in-bits='64' id='c43f6db1'/>
    <pointer-type-def type-id='fe57d8fb' size-in-bits='64' id='1fd13bb7'/>
    <pointer-type-def type-id='1735f858' size-in-bits='64' id='a95ff9ca'/>
    <pointer-type-def type-id='31f70151' size-in-bits='64' id='31ee00ed'/>
    <pointer-type-def type-id='07ba9bdc' size-in-bits='64' id='97c0346e'/>
    <pointer-type-def type-id='48e25a2d' size-in-bits='64' id='d3c80e49'/>
    <pointer-type-def type-id='8b620d37' size-in-bits='64' id='f7480233'/>
    <pointer-type-def type-id='7c26e714' size-in-bits='64' id='3b2f552e'/>
    <pointer-type-def type-id='f8b28a43' size-in-bits='64' id='4d25696f'/>
    <pointer-type-def type-id='4aefc88d' size-in-bits='64' id='aa1973f1'/>
    <pointer-type-def type-id='5e56c6c8' size-in-bits='64' id='214eb842'/>
    <pointer-type-def type-id='a835e63b' size-in-bits='64' id='8fc53457'/>
    <pointer-type-def type-id='574472c0' size-in-bits='64' id='dbc30c02'/>
    <pointer-type-def type-id='6c56250c' size-in-bits='64' id='a017b16e'/>
    <pointer-type-def type-id='8bafb2c9' size-in-bits='64' id='c9874445'/>
    <pointer-type-def type-id='e185ce59' size-in-bits='64' id='e1ba1c95'/>
    <pointer-type-def type-id='d51068cd' size-in-bits='64' id='f332cd79'/>
    <pointer-type-def type-id='4089b644' size-in-bits='64' id='51524b2e'/>
    <pointer-type-def type-id='24925286' size-in-bits='64' id='01912770'/>
    <pointer-type-def type-id='ecb7168d' size-in-bits='64' id='61597411'/>
    <pointer-type-def type-id='b9acd929' size-in-bits='64' id='62722cc5'/>
    <pointer-type-def type-id='385eed94' size-in-bits='64' id='85c2a346'/>
    <pointer-type-def type-id='5047bf35' size-in-bits='64' id='64410781'/>
    <pointer-type-def type-id='dec72dca' size-in-bits='64' id='ad1c5ce4'/>
    <pointer-type-def type-id='b9577be5' size-in-bits='64' id='fac8d549'/>
    <pointer-type-def type-id='ba14523d' size-in-bits='64' id='64a88b89'/>
    <pointer-type-def type-id='d07b4c77' size-in-bits='64' id='1cacebe3'/>
    <pointer-type-def type-id='8449a1c2' size-in-bits='64' id='938b230c'/>
    <pointer-type-def type-id='c2b114dc' size-in-bits='64' id='4676a026'/>
    <pointer-type-def type-id='58ee5ff2' size-in-bits='64' id='1ff78e7c'/>
    <pointer-type-def type-id='84767be7' size-in-bits='64' id='ac747093'/>
    <pointer-type-def type-id='4a43f79b' size-in-bits='64' id='178198a7'/>
    <pointer-type-def type-id='43a3d6f2' size-in-bits='64' id='ee681c4c'/>
    <pointer-type-def type-id='575bdf21' size-in-bits='64' id='ded604fd'/>
    <pointer-type-def type-id='98fb21ba' size-in-bits='64' id='bdae4ed4'/>
    <pointer-type-def type-id='bfd28227' size-in-bits='64' id='b2faac73'/>
    <pointer-type-def type-id='1f4ffdb3' size-in-bits='64' id='1038b32f'/>
    <pointer-type-def type-id='21c93179' size-in-bits='64' id='063eef65'/>
    <pointer-type-def type-id='7db9a004' size-in-bits='64' id='f68aff4e'/>
    <pointer-type-def type-id='92f82a08' size-in-bits='64' id='8fbce96a'/>
    <pointer-type-def type-id='5073c4de' size-in-bits='64' id='f60c34e0'/>
    <pointer-type-def type-id='23cfd8f5' size-in-bits='64' id='09defc29'/>
    <pointer-type-def type-id='66d6283a' size-in-bits='64' id='0de70144'/>
    <pointer-type-def type-id='df9bbb35' size-in-bits='64' id='455160c9'/>
    <pointer-type-def type-id='3657bc9a' size-in-bits='64' id='db27797c'/>
    <pointer-type-def type-id='10c30ee8' size-in-bits='64' id='1a2396d2'/>
    <pointer-type-def type-id='8775c3ba' size-in-bits='64' id='ac22bef4'/>
    <pointer-type-def type-id='53ee0236' size-in-bits='64' id='4c6bb850'/>
    <pointer-type-def type-id='f2f7458a' size-in-bits='64' id='0ee2dba4'/>
    <pointer-type-def type-id='d93e2f9e' size-in-bits='64' id='cb976840'/>
    <pointer-type-def type-id='0b0c1473' size-in-bits='64' id='9c0dfadf'/>
    <pointer-type-def type-id='c6fa957b' size-in-bits='64' id='df5632f7'/>
    <pointer-type-def type-id='e0740f60' size-in-bits='64' id='34f78bc2'/>
    <pointer-type-def type-id='cd6e16b1' size-in-bits='64' id='ea904c35'/>
    <pointer-type-def type-id='15c5fd6e' size-in-bits='64' id='794a0de8'/>
    <pointer-type-def type-id='6a423b21' size-in-bits='64' id='612c973d'/>
    <pointer-type-def type-id='0be9cfe5' size-in-bits='64' id='225b4371'/>
    <pointer-type-def type-id='d9d76e0f' size-in-bits='64' id='74f94fc3'/>
    <pointer-type-def type-id='e0166f0e' size-in-bits='64' id='9d91c398'/>
    <pointer-type-def type-id='82550c42' size-in-bits='64' id='8fb57934'/>
    <pointer-type-def type-id='e7bf60ac' size-in-bits='64' id='275c8cf6'/>
    <pointer-type-def type-id='94fa75ff' size-in-bits='64' id='7749f373'/>
    <pointer-type-def type-id='b74f1555' size-in-bits='64' id='e2483a69'/>
    <pointer-type-def type-id='ab205269' size-in-bits='64' id='8aea9e3d'/>
    <pointer-type-def type-id='7edc8d79' size-in-bits='64' id='d5dcfc4d'/>
    <pointer-type-def type-id='3639a5de' size-in-bits='64' id='99cbd348'/>
    <pointer-type-def type-id='766f7ba9' size-in-bits='64' id='20564765'/>
    <pointer-type-def type-id='22636f46' size-in-bits='64' id='792afca8'/>
    <pointer-type-def type-id='18f0733a' size-in-bits='64' id='04b3ef74'/>
    <pointer-type-def type-id='34a7cc5b' size-in-bits='64' id='5f3d3337'/>
    <pointer-type-def type-id='72805ef0' size-in-bits='64' id='ad281582'/>
    <pointer-type-def type-id='8647f02a' size-in-bits='64' id='63defdac'/>
    <pointer-type-def type-id='f662fc82' size-in-bits='64' id='92235bd4'/>
    <pointer-type-def type-id='e2f39f15' size-in-bits='64' id='d5d76b11'/>
    <pointer-type-def type-id='4c01e049' size-in-bits='64' id='63adf4fd'/>
    <pointer-type-def type-id='877ed6e3' size-in-bits='64' id='161ebbef'/>
    <pointer-type-def type-id='ac0a93c5' size-in-bits='64' id='5f8ed979'/>
    <pointer-type-def type-id='5e0e304c' size-in-bits='64' id='8df2856e'/>
    <pointer-type-def type-id='9a8922fd' size-in-bits='64' id='b4b43269'/>
    <pointer-type-def type-id='917a53cd' size-in-bits='64' id='2ef8bd19'/>
    <pointer-type-def type-id='ed99a4ff' size-in-bits='64' id='6799a3e3'/>
    <pointer-type-def type-id='0af17bd5' size-in-bits='64' id='ec452709'/>
    <pointer-type-def type-id='276427e1' size-in-bits='64' id='1db260e5'/>
    <pointer-type-def type-id='7f266009' size-in-bits='64' id='a49b44d5'/>
    <pointer-type-def type-id='85bd76e5' size-in-bits='64' id='e2ec4291'/>
    <pointer-type-def type-id='634df5cc' size-in-bits='64' id='76d4e096'/>
    <pointer-type-def type-id='76a980e6' size-in-bits='64' id='57a85cb8'/>
    <pointer-type-def type-id='02e5ec9c' size-in-bits='64' id='d4d6bfce'/>
    <pointer-type-def type-id='1a02a93f' size-in-bits='64' id='f416aa5b'/>
    <pointer-type-def type-id='20ee85c1' size-in-bits='64' id='418dda55'/>
    <pointer-type-def type-id='160238b7' size-in-bits='64' id='15f84b23'/>
    <pointer-type-def type-id='0bbe9e8b' size-in-bits='64' id='80b062bf'/>
    <pointer-type-def type-id='60c0c418' size-in-bits='64' id='998b4a52'/>
    <pointer-type-def type-id='1ee05c59' size-in-bits='64' id='b9ea7fbd'/>
    <pointer-type-def type-id='d161c27e' size-in-bits='64' id='756f40d8'/>
    <pointer-type-def type-id='bc6a40d8' size-in-bits='64' id='30570022'/>
    <pointer-type-def type-id='2657f6b9' size-in-bits='64' id='b862a5c5'/>
    <pointer-type-def type-id='634df5cd' size-in-bits='64' id='76d4e097'/>
    <pointer-type-def type-id='950118fe' size-in-bits='64' id='6d0963f8'/>
    <pointer-type-def type-id='aefed89a' size-in-bits='64' id='39130fb4'/>
    <pointer-type-def type-id='9c313c2d' size-in-bits='64' id='5d6479ae'/>
    <pointer-type-def type-id='ee076206' size-in-bits='64' id='953b12f8'/>
    <pointer-type-def type-id='22a9b4b0' size-in-bits='64' id='7d7819ca'/>
    <pointer-type-def type-id='0e061be9' size-in-bits='64' id='5bbbbff5'/>
    <pointer-type-def type-id='fc765aee' size-in-bits='64' id='79357dd8'/>
    <pointer-type-def type-id='169b358b' size-in-bits='64' id='5f8a3a37'/>
    <pointer-type-def type-id='ea77497f' size-in-bits='64' id='7e86174b'/>
    <pointer-type-def type-id='e6a88491' size-in-bits='64' id='0f8686e5'/>
    <pointer-type-def type-id='32c394ee' size-in-bits='64' id='ead955e8'/>
    <pointer-type-def type-id='23fd5438' size-in-bits='64' id='98b0a25a'/>
    <pointer-type-def type-id='06bbf088' size-in-bits='64' id='81c743ea'/>
    <pointer-type-def type-id='e49db76e' size-in-bits='64' id='2925e6c8'/>
    <pointer-type-def type-id='c4b9aa86' size-in-bits='64' id='024e6878'/>
    <pointer-type-def type-id='f6c68a3c' size-in-bits='64' id='66940656'/>
    <pointer-type-def type-id='bf54f0d8' size-in-bits='64' id='9a9913aa'/>
    <pointer-type-def type-id='fca19db2' size-in-bits='64' id='ccecec0c'/>
    <pointer-type-def type-id='a3e3e94a' size-in-bits='64' id='9de7fa4c'/>
    <pointer-type-def type-id='0a7c1ceb' size-in-bits='64' id='19ce9457'/>
    <pointer-type-def type-id='86e6e659' size-in-bits='64' id='75cef655'/>
    <pointer-type-def type-id='7380eb6a' size-in-bits='64' id='ab9955bc'/>
    <pointer-type-def type-id='feea4a99' size-in-bits='64' id='09067305'/>
    <pointer-type-def type-id='5dabfb4a' size-in-bits='64' id='35f6d1cc'/>
    <pointer-type-def type-id='989f670e' size-in-bits='64' id='d02a62d8'/>
    <pointer-type-def type-id='9c176ef9' size-in-bits='64' id='a0f8e705'/>
    <pointer-type-def type-id='c23b7af3' size-in-bits='64' id='72143be7'/>
    <pointer-type-def type-id='1b3ab7d7' size-in-bits='64' id='893c7ddb'/>
    <pointer-type-def type-id='e2550af0' size-in-bits='64' id='d3b5e3fa'/>
    <pointer-type-def type-id='99a522c2' size-in-bits='64' id='84c0133c'/>
    <pointer-type-def type-id='042a8931' size-in-bits='64' id='20fde1ed'/>
    <pointer-type-def type-id='c0dfc27d' size-in-bits='64' id='bf4c52b1'/>
    <pointer-type-def type-id='9c932d76' size-in-bits='64' id='9f51e5c0'/>
    <pointer-type-def type-id='36366eb5' size-in-bits='64' id='d3c3f049'/>
    <pointer-type-def type-id='014f696a' size-in-bits='64' id='dc1a83d4'/>
    <pointer-type-def type-id='855a47fb' size-in-bits='64' id='fe15ae7f'/>
    <pointer-type-def type-id='c06b1849' size-in-bits='64' id='df5f0265'/>
    <pointer-type-def type-id='b232ad0d' size-in-bits='64' id='69b821c1'/>
    <pointer-type-def type-id='c2d110fd' size-in-bits='64' id='aec8ada1'/>
    <pointer-type-def type-id='840352d9' size-in-bits='64' id='45390d9d'/>
    <pointer-type-def type-id='7a1c770f' size-in-bits='64' id='65337fb3'/>
    <pointer-type-def type-id='fca9a69a' size-in-bits='64' id='45bb3b64'/>
    <pointer-type-def type-id='ddffc9a6' size-in-bits='64' id='0773a090'/>
    <pointer-type-def type-id='1c4897f6' size-in-bits='64' id='bbe163d0'/>
    <pointer-type-def type-id='10a8e6eb' size-in-bits='64' id='6252b54f'/>
    <pointer-type-def type-id='0a42bcef' size-in-bits='64' id='21997273'/>
    <pointer-type-def type-id='9f0eb6d2' size-in-bits='64' id='eddee094'/>
    <pointer-type-def type-id='b77bdc37' size-in-bits='64' id='2363ae2b'/>
    <pointer-type-def type-id='b9eeb846' size-in-bits='64' id='369acd60'/>
    <pointer-type-def type-id='e551d728' size-in-bits='64' id='9c4cfffa'/>
    <pointer-type-def type-id='3a5713f3' size-in-bits='64' id='da6d59af'/>
    <pointer-type-def type-id='622caaee' size-in-bits='64' id='28184f20'/>
    <pointer-type-def type-id='e69c1394' size-in-bits='64' id='4a84e7de'/>
    <pointer-type-def type-id='c5c76c9c' size-in-bits='64' id='b7f9d8e6'/>
    <pointer-type-def type-id='48b5725f' size-in-bits='64' id='eaa32e2f'/>
    <pointer-type-def type-id='0ca613d4' size-in-bits='64' id='b2ff657e'/>
    <pointer-type-def type-id='46f41ee2' size-in-bits='64' id='23735e9c'/>
    <pointer-type-def type-id='e8deb66d' size-in-bits='64' id='f6fcbde1'/>
    <pointer-type-def type-id='9d781758' size-in-bits='64' id='0a9476aa'/>
    <pointer-type-def type-id='4dbe3ee8' size-in-bits='64' id='b81f8492'/>
    <pointer-type-def type-id='f588b6ce' size-in-bits='64' id='ee703720'/>
    <pointer-type-def type-id='b9eda301' size-in-bits='64' id='894913dd'/>
    <pointer-type-def type-id='cd5d79f4' size-in-bits='64' id='5ad9edb6'/>
    <class-decl name='DLManagedTensor' is-struct='yes' visibility='default' is-declaration-only='yes' id='4572a18f'/>
    <class-decl name='DLManagedTensorVersioned' is-struct='yes' visibility='default' is-declaration-only='yes' id='9089c088'/>
    <class-decl name='amp_audit' is-struct='yes' visibility='default' is-declaration-only='yes' id='f23b5345'/>
    <class-decl name='amp_autocast_state' is-struct='yes' visibility='default' is-declaration-only='yes' id='0aaa5ea4'/>
    <class-decl name='amp_chat_template' is-struct='yes' visibility='default' is-declaration-only='yes' id='3b52bda7'/>
    <class-decl name='amp_comm' is-struct='yes' visibility='default' is-declaration-only='yes' id='82a62aea'/>
    <class-decl name='amp_config' is-struct='yes' visibility='default' is-declaration-only='yes' id='334d1494'/>
    <class-decl name='amp_context' is-struct='yes' visibility='default' is-declaration-only='yes' id='5f7b8685'/>
    <class-decl name='amp_dataset' is-struct='yes' visibility='default' is-declaration-only='yes' id='a462ffea'/>
    <class-decl name='amp_decoder' is-struct='yes' visibility='default' is-declaration-only='yes' id='05c7f9fa'/>
    <class-decl name='amp_file' is-struct='yes' visibility='default' is-declaration-only='yes' id='0714e1dc'/>
    <class-decl name='amp_generator' is-struct='yes' visibility='default' is-declaration-only='yes' id='95ebfbc7'/>
    <class-decl name='amp_graph' is-struct='yes' visibility='default' is-declaration-only='yes' id='db30c212'/>
    <class-decl name='amp_list' is-struct='yes' visibility='default' is-declaration-only='yes' id='646c5cd6'/>
    <class-decl name='amp_model' is-struct='yes' visibility='default' is-declaration-only='yes' id='608039b7'/>
    <class-decl name='amp_module' is-struct='yes' visibility='default' is-declaration-only='yes' id='cc329c66'/>
    <class-decl name='amp_monitor' is-struct='yes' visibility='default' is-declaration-only='yes' id='afe9df5c'/>
    <class-decl name='amp_optimizer' is-struct='yes' visibility='default' is-declaration-only='yes' id='473a81f1'/>
    <class-decl name='amp_packed_matrix' is-struct='yes' visibility='default' is-declaration-only='yes' id='7586b9ca'/>
    <class-decl name='amp_path_lock' is-struct='yes' visibility='default' is-declaration-only='yes' id='3a0c67ed'/>
    <class-decl name='amp_raw_scaler' is-struct='yes' visibility='default' is-declaration-only='yes' id='e0660b45'/>
    <class-decl name='amp_replacement' is-struct='yes' visibility='default' is-declaration-only='yes' id='6d626396'/>
    <class-decl name='amp_replica' is-struct='yes' visibility='default' is-declaration-only='yes' id='dc3a5eaa'/>
    <class-decl name='amp_safetensors' is-struct='yes' visibility='default' is-declaration-only='yes' id='d030c677'/>
    <class-decl name='amp_saved_run' is-struct='yes' visibility='default' is-declaration-only='yes' id='8e4533f3'/>
    <class-decl name='amp_scaler' is-struct='yes' visibility='default' is-declaration-only='yes' id='3eee5c86'/>
    <class-decl name='amp_stream' is-struct='yes' visibility='default' is-declaration-only='yes' id='21e995c2'/>
    <class-decl name='amp_tensor' is-struct='yes' visibility='default' is-declaration-only='yes' id='586cb413'/>
    <class-decl name='amp_text' is-struct='yes' visibility='default' is-declaration-only='yes' id='2a681911'/>
    <class-decl name='amp_tokenizer' is-struct='yes' visibility='default' is-declaration-only='yes' id='96fe060f'/>
    <class-decl name='amp_trainer' is-struct='yes' visibility='default' is-declaration-only='yes' id='99ce9a8f'/>
    <type-decl name='void' id='48b5725f'/>
    <var-decl name='abi_amp_abs' type-id='7e8bcbca' mangled-name='abi_amp_abs' visibility='default' elf-symbol-id='abi_amp_abs'/>
    <var-decl name='abi_amp_adam' type-id='3967ed21' mangled-name='abi_amp_adam' visibility='default' elf-symbol-id='abi_amp_adam'/>
    <var-decl name='abi_amp_adamw' type-id='3967ed21' mangled-name='abi_amp_adamw' visibility='default' elf-symbol-id='abi_amp_adamw'/>
    <var-decl name='abi_amp_adamw8bit' type-id='3967ed21' mangled-name='abi_amp_adamw8bit' visibility='default' elf-symbol-id='abi_amp_adamw8bit'/>
    <var-decl name='abi_amp_add' type-id='12953820' mangled-name='abi_amp_add' visibility='default' elf-symbol-id='abi_amp_add'/>
    <var-decl name='abi_amp_add_inplace' type-id='8305ed36' mangled-name='abi_amp_add_inplace' visibility='default' elf-symbol-id='abi_amp_add_inplace'/>
    <var-decl name='abi_amp_add_scaled' type-id='b52d7d9d' mangled-name='abi_amp_add_scaled' visibility='default' elf-symbol-id='abi_amp_add_scaled'/>
    <var-decl name='abi_amp_add_scaled_inplace' type-id='210de46b' mangled-name='abi_amp_add_scaled_inplace' visibility='default' elf-symbol-id='abi_amp_add_scaled_inplace'/>
    <var-decl name='abi_amp_algorithm_name' type-id='1afbd0a0' mangled-name='abi_amp_algorithm_name' visibility='default' elf-symbol-id='abi_amp_algorithm_name'/>
    <var-decl name='abi_amp_apply' type-id='7afed4ab' mangled-name='abi_amp_apply' visibility='default' elf-symbol-id='abi_amp_apply'/>
    <var-decl name='abi_amp_argmax' type-id='eb5d28c1' mangled-name='abi_amp_argmax' visibility='default' elf-symbol-id='abi_amp_argmax'/>
    <var-decl name='abi_amp_attention_options_init' type-id='7d7819ca' mangled-name='abi_amp_attention_options_init' visibility='default' elf-symbol-id='abi_amp_attention_options_init'/>
    <var-decl name='abi_amp_audit_get_result' type-id='77cb72b5' mangled-name='abi_amp_audit_get_result' visibility='default' elf-symbol-id='abi_amp_audit_get_result'/>
    <var-decl name='abi_amp_audit_json' type-id='3e98c518' mangled-name='abi_amp_audit_json' visibility='default' elf-symbol-id='abi_amp_audit_json'/>
    <var-decl name='abi_amp_audit_options_init' type-id='5bbbbff5' mangled-name='abi_amp_audit_options_init' visibility='default' elf-symbol-id='abi_amp_audit_options_init'/>
    <var-decl name='abi_amp_audit_run' type-id='5a78c65d' mangled-name='abi_amp_audit_run' visibility='default' elf-symbol-id='abi_amp_audit_run'/>
    <var-decl name='abi_amp_audit_summary' type-id='3e98c518' mangled-name='abi_amp_audit_summary' visibility='default' elf-symbol-id='abi_amp_audit_summary'/>
    <var-decl name='abi_amp_autocast_begin' type-id='ded604fd' mangled-name='abi_amp_autocast_begin' visibility='default' elf-symbol-id='abi_amp_autocast_begin'/>
    <var-decl name='abi_amp_autocast_begin_from' type-id='ecaf94d1' mangled-name='abi_amp_autocast_begin_from' visibility='default' elf-symbol-id='abi_amp_autocast_begin_from'/>
    <var-decl name='abi_amp_autocast_begin_with' type-id='85c2a346' mangled-name='abi_amp_autocast_begin_with' visibility='default' elf-symbol-id='abi_amp_autocast_begin_with'/>
    <var-decl name='abi_amp_autocast_capture' type-id='ba9d8e7c' mangled-name='abi_amp_autocast_capture' visibility='default' elf-symbol-id='abi_amp_autocast_capture'/>
    <var-decl name='abi_amp_autocast_end' type-id='9bb828fa' mangled-name='abi_amp_autocast_end' visibility='default' elf-symbol-id='abi_amp_autocast_end'/>
    <var-decl name='abi_amp_autocast_explain' type-id='4676a026' mangled-name='abi_amp_autocast_explain' visibility='default' elf-symbol-id='abi_amp_autocast_explain'/>
    <var-decl name='abi_amp_autocast_options_init' type-id='79357dd8' mangled-name='abi_amp_autocast_options_init' visibility='default' elf-symbol-id='abi_amp_autocast_options_init'/>
    <var-decl name='abi_amp_autocast_resolve' type-id='f332cd79' mangled-name='abi_amp_autocast_resolve' visibility='default' elf-symbol-id='abi_amp_autocast_resolve'/>
    <var-decl name='abi_amp_avg_pool2d' type-id='b6bcd659' mangled-name='abi_amp_avg_pool2d' visibility='default' elf-symbol-id='abi_amp_avg_pool2d'/>
    <var-decl name='abi_amp_backend_attach' type-id='64410781' mangled-name='abi_amp_backend_attach' visibility='default' elf-symbol-id='abi_amp_backend_attach'/>
    <var-decl name='abi_amp_backend_get' type-id='51524b2e' mangled-name='abi_amp_backend_get' visibility='default' elf-symbol-id='abi_amp_backend_get'/>
    <var-decl name='abi_amp_backend_init' type-id='5f8a3a37' mangled-name='abi_amp_backend_init' visibility='default' elf-symbol-id='abi_amp_backend_init'/>
    <var-decl name='abi_amp_backend_load' type-id='a8791f00' mangled-name='abi_amp_backend_load' visibility='default' elf-symbol-id='abi_amp_backend_load'/>
    <var-decl name='abi_amp_backward' type-id='a858609c' mangled-name='abi_amp_backward' visibility='default' elf-symbol-id='abi_amp_backward'/>
    <var-decl name='abi_amp_backward_options_init' type-id='7e86174b' mangled-name='abi_amp_backward_options_init' visibility='default' elf-symbol-id='abi_amp_backward_options_init'/>
    <var-decl name='abi_amp_backward_with' type-id='3fe1072e' mangled-name='abi_amp_backward_with' visibility='default' elf-symbol-id='abi_amp_backward_with'/>
    <var-decl name='abi_amp_batch_norm' type-id='75aea97e' mangled-name='abi_amp_batch_norm' visibility='default' elf-symbol-id='abi_amp_batch_norm'/>
    <var-decl name='abi_amp_batch_norm_options_init' type-id='0f8686e5' mangled-name='abi_amp_batch_norm_options_init' visibility='default' elf-symbol-id='abi_amp_batch_norm_options_init'/>
    <var-decl name='abi_amp_batch_options_init' type-id='ead955e8' mangled-name='abi_amp_batch_options_init' visibility='default' elf-symbol-id='abi_amp_batch_options_init'/>
    <var-decl name='abi_amp_binary_cross_entropy' type-id='b5f7aed0' mangled-name='abi_amp_binary_cross_entropy' visibility='default' elf-symbol-id='abi_amp_binary_cross_entropy'/>
    <var-decl name='abi_amp_binary_cross_entropy_weighted' type-id='9e6a5cde' mangled-name='abi_amp_binary_cross_entropy_weighted' visibility='default' elf-symbol-id='abi_amp_binary_cross_entropy_weighted'/>
    <var-decl name='abi_amp_binary_cross_entropy_with_logits' type-id='b5f7aed0' mangled-name='abi_amp_binary_cross_entropy_with_logits' visibility='default' elf-symbol-id='abi_amp_binary_cross_entropy_with_logits'/>
    <var-decl name='abi_amp_binary_cross_entropy_with_logits_weighted' type-id='86c8db80' mangled-name='abi_amp_binary_cross_entropy_with_logits_weighted' visibility='default' elf-symbol-id='abi_amp_binary_cross_entropy_with_logits_weighted'/>
    <var-decl name='abi_amp_bmm' type-id='12953820' mangled-name='abi_amp_bmm' visibility='default' elf-symbol-id='abi_amp_bmm'/>
    <var-decl name='abi_amp_cast' type-id='c1b4e0e6' mangled-name='abi_amp_cast' visibility='default' elf-symbol-id='abi_amp_cast'/>
    <var-decl name='abi_amp_cast_stochastic' type-id='5bc61c38' mangled-name='abi_amp_cast_stochastic' visibility='default' elf-symbol-id='abi_amp_cast_stochastic'/>
    <var-decl name='abi_amp_cat' type-id='8d616491' mangled-name='abi_amp_cat' visibility='default' elf-symbol-id='abi_amp_cat'/>
    <var-decl name='abi_amp_chat_encode' type-id='cf82540a' mangled-name='abi_amp_chat_encode' visibility='default' elf-symbol-id='abi_amp_chat_encode'/>
    <var-decl name='abi_amp_chat_options_init' type-id='98b0a25a' mangled-name='abi_amp_chat_options_init' visibility='default' elf-symbol-id='abi_amp_chat_options_init'/>
    <var-decl name='abi_amp_chat_render' type-id='cb0b27f3' mangled-name='abi_amp_chat_render' visibility='default' elf-symbol-id='abi_amp_chat_render'/>
    <var-decl name='abi_amp_chat_template_new' type-id='a0fd5ab1' mangled-name='abi_amp_chat_template_new' visibility='default' elf-symbol-id='abi_amp_chat_template_new'/>
    <var-decl name='abi_amp_checkpoint' type-id='7afed4ab' mangled-name='abi_amp_checkpoint' visibility='default' elf-symbol-id='abi_amp_checkpoint'/>
    <var-decl name='abi_amp_clear_autocast_cache' type-id='953b12f8' mangled-name='abi_amp_clear_autocast_cache' visibility='default' elf-symbol-id='abi_amp_clear_autocast_cache'/>
    <var-decl name='abi_amp_clip_grad_norm' type-id='e58994f7' mangled-name='abi_amp_clip_grad_norm' visibility='default' elf-symbol-id='abi_amp_clip_grad_norm'/>
    <var-decl name='abi_amp_clip_grad_norm_with' type-id='6ccf91e2' mangled-name='abi_amp_clip_grad_norm_with' visibility='default' elf-symbol-id='abi_amp_clip_grad_norm_with'/>
    <var-decl name='abi_amp_clip_grad_value' type-id='31ee00ed' mangled-name='abi_amp_clip_grad_value' visibility='default' elf-symbol-id='abi_amp_clip_grad_value'/>
    <var-decl name='abi_amp_clip_options_init' type-id='81c743ea' mangled-name='abi_amp_clip_options_init' visibility='default' elf-symbol-id='abi_amp_clip_options_init'/>
    <var-decl name='abi_amp_clone' type-id='7e8bcbca' mangled-name='abi_amp_clone' visibility='default' elf-symbol-id='abi_amp_clone'/>
    <var-decl name='abi_amp_comm_adopt' type-id='f728ea76' mangled-name='abi_amp_comm_adopt' visibility='default' elf-symbol-id='abi_amp_comm_adopt'/>
    <var-decl name='abi_amp_comm_all_reduce' type-id='e531acd9' mangled-name='abi_amp_comm_all_reduce' visibility='default' elf-symbol-id='abi_amp_comm_all_reduce'/>
    <var-decl name='abi_amp_comm_barrier' type-id='3471896b' mangled-name='abi_amp_comm_barrier' visibility='default' elf-symbol-id='abi_amp_comm_barrier'/>
    <var-decl name='abi_amp_comm_broadcast' type-id='fbd92386' mangled-name='abi_amp_comm_broadcast' visibility='default' elf-symbol-id='abi_amp_comm_broadcast'/>
    <var-decl name='abi_amp_comm_check_same' type-id='e5a2ed9a' mangled-name='abi_amp_comm_check_same' visibility='default' elf-symbol-id='abi_amp_comm_check_same'/>
    <var-decl name='abi_amp_comm_get_info' type-id='db148be8' mangled-name='abi_amp_comm_get_info' visibility='default' elf-symbol-id='abi_amp_comm_get_info'/>
    <var-decl name='abi_amp_comm_rank' type-id='a49b44d5' mangled-name='abi_amp_comm_rank' visibility='default' elf-symbol-id='abi_amp_comm_rank'/>
    <var-decl name='abi_amp_comm_size' type-id='a49b44d5' mangled-name='abi_amp_comm_size' visibility='default' elf-symbol-id='abi_amp_comm_size'/>
    <var-decl name='abi_amp_comm_world' type-id='34eeaa03' mangled-name='abi_amp_comm_world' visibility='default' elf-symbol-id='abi_amp_comm_world'/>
    <var-decl name='abi_amp_compile' type-id='9466ae8c' mangled-name='abi_amp_compile' visibility='default' elf-symbol-id='abi_amp_compile'/>
    <var-decl name='abi_amp_config_get_info' type-id='0d292c98' mangled-name='abi_amp_config_get_info' visibility='default' elf-symbol-id='abi_amp_config_get_info'/>
    <var-decl name='abi_amp_config_load' type-id='0ac946e6' mangled-name='abi_amp_config_load' visibility='default' elf-symbol-id='abi_amp_config_load'/>
    <var-decl name='abi_amp_config_parse' type-id='60c0eb5c' mangled-name='abi_amp_config_parse' visibility='default' elf-symbol-id='abi_amp_config_parse'/>
    <var-decl name='abi_amp_context_needs_grad' type-id='e77f3586' mangled-name='abi_amp_context_needs_grad' visibility='default' elf-symbol-id='abi_amp_context_needs_grad'/>
    <var-decl name='abi_amp_context_return' type-id='edf42fa0' mangled-name='abi_amp_context_return' visibility='default' elf-symbol-id='abi_amp_context_return'/>
    <var-decl name='abi_amp_context_save' type-id='edf42fa0' mangled-name='abi_amp_context_save' visibility='default' elf-symbol-id='abi_amp_context_save'/>
    <var-decl name='abi_amp_context_saved' type-id='07f302d4' mangled-name='abi_amp_context_saved' visibility='default' elf-symbol-id='abi_amp_context_saved'/>
    <var-decl name='abi_amp_contiguous' type-id='7e8bcbca' mangled-name='abi_amp_contiguous' visibility='default' elf-symbol-id='abi_amp_contiguous'/>
    <var-decl name='abi_amp_conv2d' type-id='b2dfc44b' mangled-name='abi_amp_conv2d' visibility='default' elf-symbol-id='abi_amp_conv2d'/>
    <var-decl name='abi_amp_conv2d_options_init' type-id='2925e6c8' mangled-name='abi_amp_conv2d_options_init' visibility='default' elf-symbol-id='abi_amp_conv2d_options_init'/>
    <var-decl name='abi_amp_copy' type-id='8305ed36' mangled-name='abi_amp_copy' visibility='default' elf-symbol-id='abi_amp_copy'/>
    <var-decl name='abi_amp_cos' type-id='7e8bcbca' mangled-name='abi_amp_cos' visibility='default' elf-symbol-id='abi_amp_cos'/>
    <var-decl name='abi_amp_cross_entropy' type-id='12953820' mangled-name='abi_amp_cross_entropy' visibility='default' elf-symbol-id='abi_amp_cross_entropy'/>
    <var-decl name='abi_amp_cross_entropy_weighted' type-id='9e6a5cde' mangled-name='abi_amp_cross_entropy_weighted' visibility='default' elf-symbol-id='abi_amp_cross_entropy_weighted'/>
    <var-decl name='abi_amp_cross_entropy_with' type-id='b5f7aed0' mangled-name='abi_amp_cross_entropy_with' visibility='default' elf-symbol-id='abi_amp_cross_entropy_with'/>
    <var-decl name='abi_amp_custom_bwd' type-id='3012543e' mangled-name='abi_amp_custom_bwd' visibility='default' elf-symbol-id='abi_amp_custom_bwd'/>
    <var-decl name='abi_amp_custom_fwd' type-id='2f3de77a' mangled-name='abi_amp_custom_fwd' visibility='default' elf-symbol-id='abi_amp_custom_fwd'/>
    <var-decl name='abi_amp_dataset_batch' type-id='0a8fc61a' mangled-name='abi_amp_dataset_batch' visibility='default' elf-symbol-id='abi_amp_dataset_batch'/>
    <var-decl name='abi_amp_dataset_batch_count' type-id='418dda55' mangled-name='abi_amp_dataset_batch_count' visibility='default' elf-symbol-id='abi_amp_dataset_batch_count'/>
    <var-decl name='abi_amp_dataset_batch_rows' type-id='15f84b23' mangled-name='abi_amp_dataset_batch_rows' visibility='default' elf-symbol-id='abi_amp_dataset_batch_rows'/>
    <var-decl name='abi_amp_dataset_batch_targets' type-id='57a85cb8' mangled-name='abi_amp_dataset_batch_targets' visibility='default' elf-symbol-id='abi_amp_dataset_batch_targets'/>
    <var-decl name='abi_amp_dataset_example' type-id='ddac6309' mangled-name='abi_amp_dataset_example' visibility='default' elf-symbol-id='abi_amp_dataset_example'/>
    <var-decl name='abi_amp_dataset_format_name' type-id='36b5e028' mangled-name='abi_amp_dataset_format_name' visibility='default' elf-symbol-id='abi_amp_dataset_format_name'/>
    <var-decl name='abi_amp_dataset_get_info' type-id='d74d233a' mangled-name='abi_amp_dataset_get_info' visibility='default' elf-symbol-id='abi_amp_dataset_get_info'/>
    <var-decl name='abi_amp_dataset_open' type-id='939e847f' mangled-name='abi_amp_dataset_open' visibility='default' elf-symbol-id='abi_amp_dataset_open'/>
    <var-decl name='abi_amp_dataset_options_init' type-id='024e6878' mangled-name='abi_amp_dataset_options_init' visibility='default' elf-symbol-id='abi_amp_dataset_options_init'/>
    <var-decl name='abi_amp_dataset_random' type-id='d99fab1d' mangled-name='abi_amp_dataset_random' visibility='default' elf-symbol-id='abi_amp_dataset_random'/>
    <var-decl name='abi_amp_decoder_finish' type-id='14773187' mangled-name='abi_amp_decoder_finish' visibility='default' elf-symbol-id='abi_amp_decoder_finish'/>
    <var-decl name='abi_amp_decoder_new' type-id='2abbeafd' mangled-name='abi_amp_decoder_new' visibility='default' elf-symbol-id='abi_amp_decoder_new'/>
    <var-decl name='abi_amp_decoder_push' type-id='0a53e59e' mangled-name='abi_amp_decoder_push' visibility='default' elf-symbol-id='abi_amp_decoder_push'/>
    <var-decl name='abi_amp_default_generator' type-id='59d2bf58' mangled-name='abi_amp_default_generator' visibility='default' elf-symbol-id='abi_amp_default_generator'/>
    <var-decl name='abi_amp_dequantize' type-id='012ddecb' mangled-name='abi_amp_dequantize' visibility='default' elf-symbol-id='abi_amp_dequantize'/>
    <var-decl name='abi_amp_detach' type-id='7e8bcbca' mangled-name='abi_amp_detach' visibility='default' elf-symbol-id='abi_amp_detach'/>
    <var-decl name='abi_amp_device_description' type-id='a8791f00' mangled-name='abi_amp_device_description' visibility='default' elf-symbol-id='abi_amp_device_description'/>
    <var-decl name='abi_amp_device_type_get_info' type-id='01912770' mangled-name='abi_amp_device_type_get_info' visibility='default' elf-symbol-id='abi_amp_device_type_get_info'/>
    <var-decl name='abi_amp_device_type_name' type-id='36b5e028' mangled-name='abi_amp_device_type_name' visibility='default' elf-symbol-id='abi_amp_device_type_name'/>
    <var-decl name='abi_amp_device_type_register' type-id='bdae4ed4' mangled-name='abi_amp_device_type_register' visibility='default' elf-symbol-id='abi_amp_device_type_register'/>
    <var-decl name='abi_amp_div' type-id='12953820' mangled-name='abi_amp_div' visibility='default' elf-symbol-id='abi_amp_div'/>
    <var-decl name='abi_amp_div_inplace' type-id='8305ed36' mangled-name='abi_amp_div_inplace' visibility='default' elf-symbol-id='abi_amp_div_inplace'/>
    <var-decl name='abi_amp_dropout' type-id='51e752c5' mangled-name='abi_amp_dropout' visibility='default' elf-symbol-id='abi_amp_dropout'/>
    <var-decl name='abi_amp_dtype_get_limits' type-id='9d91c398' mangled-name='abi_amp_dtype_get_limits' visibility='default' elf-symbol-id='abi_amp_dtype_get_limits'/>
    <var-decl name='abi_amp_dtype_is_floating' type-id='a554e1ca' mangled-name='abi_amp_dtype_is_floating' visibility='default' elf-symbol-id='abi_amp_dtype_is_floating'/>
    <var-decl name='abi_amp_dtype_name' type-id='445d9f09' mangled-name='abi_amp_dtype_name' visibility='default' elf-symbol-id='abi_amp_dtype_name'/>
    <var-decl name='abi_amp_dtype_size' type-id='39130fb4' mangled-name='abi_amp_dtype_size' visibility='default' elf-symbol-id='abi_amp_dtype_size'/>
    <var-decl name='abi_amp_embedding' type-id='12953820' mangled-name='abi_amp_embedding' visibility='default' elf-symbol-id='abi_amp_embedding'/>
    <var-decl name='abi_amp_embedding_padded' type-id='ec32c28f' mangled-name='abi_amp_embedding_padded' visibility='default' elf-symbol-id='abi_amp_embedding_padded'/>
    <var-decl name='abi_amp_empty' type-id='2099ad35' mangled-name='abi_amp_empty' visibility='default' elf-symbol-id='abi_amp_empty'/>
    <var-decl name='abi_amp_encode_options_init' type-id='66940656' mangled-name='abi_amp_encode_options_init' visibility='default' elf-symbol-id='abi_amp_encode_options_init'/>
    <var-decl name='abi_amp_eq' type-id='12953820' mangled-name='abi_amp_eq' visibility='default' elf-symbol-id='abi_amp_eq'/>
    <var-decl name='abi_amp_error_clear' type-id='953b12f8' mangled-name='abi_amp_error_clear' visibility='default' elf-symbol-id='abi_amp_error_clear'/>
    <var-decl name='abi_amp_error_code' type-id='9bb828fa' mangled-name='abi_amp_error_code' visibility='default' elf-symbol-id='abi_amp_error_code'/>
    <var-decl name='abi_amp_error_message' type-id='e5f872ed' mangled-name='abi_amp_error_message' visibility='default' elf-symbol-id='abi_amp_error_message'/>
    <var-decl name='abi_amp_error_set' type-id='d5d76b11' mangled-name='abi_amp_error_set' visibility='default' elf-symbol-id='abi_amp_error_set'/>
    <var-decl name='abi_amp_error_stuck' type-id='9bb828fa' mangled-name='abi_amp_error_stuck' visibility='default' elf-symbol-id='abi_amp_error_stuck'/>
    <var-decl name='abi_amp_evaluate' type-id='00f9582e' mangled-name='abi_amp_evaluate' visibility='default' elf-symbol-id='abi_amp_evaluate'/>
    <var-decl name='abi_amp_exp' type-id='7e8bcbca' mangled-name='abi_amp_exp' visibility='default' elf-symbol-id='abi_amp_exp'/>
    <var-decl name='abi_amp_expand' type-id='ec23f7f4' mangled-name='abi_amp_expand' visibility='default' elf-symbol-id='abi_amp_expand'/>
    <var-decl name='abi_amp_export_check' type-id='ad1c5ce4' mangled-name='abi_amp_export_check' visibility='default' elf-symbol-id='abi_amp_export_check'/>
    <var-decl name='abi_amp_export_options_init' type-id='9a9913aa' mangled-name='abi_amp_export_options_init' visibility='default' elf-symbol-id='abi_amp_export_options_init'/>
    <var-decl name='abi_amp_eye' type-id='044050e9' mangled-name='abi_amp_eye' visibility='default' elf-symbol-id='abi_amp_eye'/>
    <var-decl name='abi_amp_file_data' type-id='23735e9c' mangled-name='abi_amp_file_data' visibility='default' elf-symbol-id='abi_amp_file_data'/>
    <var-decl name='abi_amp_file_decode_text' type-id='cef58769' mangled-name='abi_amp_file_decode_text' visibility='default' elf-symbol-id='abi_amp_file_decode_text'/>
    <var-decl name='abi_amp_file_read' type-id='11593713' mangled-name='abi_amp_file_read' visibility='default' elf-symbol-id='abi_amp_file_read'/>
    <var-decl name='abi_amp_file_size' type-id='80b062bf' mangled-name='abi_amp_file_size' visibility='default' elf-symbol-id='abi_amp_file_size'/>
    <var-decl name='abi_amp_fill' type-id='2b5a1e99' mangled-name='abi_amp_fill' visibility='default' elf-symbol-id='abi_amp_fill'/>
    <var-decl name='abi_amp_fill_normal' type-id='074c45fa' mangled-name='abi_amp_fill_normal' visibility='default' elf-symbol-id='abi_amp_fill_normal'/>
    <var-decl name='abi_amp_fill_uniform' type-id='074c45fa' mangled-name='abi_amp_fill_uniform' visibility='default' elf-symbol-id='abi_amp_fill_uniform'/>
    <var-decl name='abi_amp_float8_cast' type-id='132e15c2' mangled-name='abi_amp_float8_cast' visibility='default' elf-symbol-id='abi_amp_float8_cast'/>
    <var-decl name='abi_amp_float8_config_check' type-id='c43f6db1' mangled-name='abi_amp_float8_config_check' visibility='default' elf-symbol-id='abi_amp_float8_config_check'/>
    <var-decl name='abi_amp_float8_config_init' type-id='ccecec0c' mangled-name='abi_amp_float8_config_init' visibility='default' elf-symbol-id='abi_amp_float8_config_init'/>
    <var-decl name='abi_amp_float8_config_set_recipe' type-id='4deaee4f' mangled-name='abi_amp_float8_config_set_recipe' visibility='default' elf-symbol-id='abi_amp_float8_config_set_recipe'/>
    <var-decl name='abi_amp_float8_convert' type-id='3bda7615' mangled-name='abi_amp_float8_convert' visibility='default' elf-symbol-id='abi_amp_float8_convert'/>
    <var-decl name='abi_amp_float8_linear' type-id='1001fdbd' mangled-name='abi_amp_float8_linear' visibility='default' elf-symbol-id='abi_amp_float8_linear'/>
    <var-decl name='abi_amp_float8_quantize' type-id='b2228cc3' mangled-name='abi_amp_float8_quantize' visibility='default' elf-symbol-id='abi_amp_float8_quantize'/>
    <var-decl name='abi_amp_float8_quantize_options_init' type-id='9de7fa4c' mangled-name='abi_amp_float8_quantize_options_init' visibility='default' elf-symbol-id='abi_amp_float8_quantize_options_init'/>
    <var-decl name='abi_amp_float8_recipe_name' type-id='36b5e028' mangled-name='abi_amp_float8_recipe_name' visibility='default' elf-symbol-id='abi_amp_float8_recipe_name'/>
    <var-decl name='abi_amp_forward' type-id='101a7d41' mangled-name='abi_amp_forward' visibility='default' elf-symbol-id='abi_amp_forward'/>
    <var-decl name='abi_amp_forward_with' type-id='6a2da9e5' mangled-name='abi_amp_forward_with' visibility='default' elf-symbol-id='abi_amp_forward_with'/>
    <var-decl name='abi_amp_from_data' type-id='bc64d3cf' mangled-name='abi_amp_from_data' visibility='default' elf-symbol-id='abi_amp_from_data'/>
    <var-decl name='abi_amp_from_dlpack' type-id='9987f8d3' mangled-name='abi_amp_from_dlpack' visibility='default' elf-symbol-id='abi_amp_from_dlpack'/>
    <var-decl name='abi_amp_from_dlpack_unversioned' type-id='08246186' mangled-name='abi_amp_from_dlpack_unversioned' visibility='default' elf-symbol-id='abi_amp_from_dlpack_unversioned'/>
    <var-decl name='abi_amp_from_storage' type-id='8cb1696a' mangled-name='abi_amp_from_storage' visibility='default' elf-symbol-id='abi_amp_from_storage'/>
    <var-decl name='abi_amp_full' type-id='f9466528' mangled-name='abi_amp_full' visibility='default' elf-symbol-id='abi_amp_full'/>
    <var-decl name='abi_amp_function_init' type-id='19ce9457' mangled-name='abi_amp_function_init' visibility='default' elf-symbol-id='abi_amp_function_init'/>
    <var-decl name='abi_amp_gather' type-id='06684b71' mangled-name='abi_amp_gather' visibility='default' elf-symbol-id='abi_amp_gather'/>
    <var-decl name='abi_amp_ge' type-id='12953820' mangled-name='abi_amp_ge' visibility='default' elf-symbol-id='abi_amp_ge'/>
    <var-decl name='abi_amp_gelu' type-id='7e8bcbca' mangled-name='abi_amp_gelu' visibility='default' elf-symbol-id='abi_amp_gelu'/>
    <var-decl name='abi_amp_gelu_tanh' type-id='7e8bcbca' mangled-name='abi_amp_gelu_tanh' visibility='default' elf-symbol-id='abi_amp_gelu_tanh'/>
    <var-decl name='abi_amp_generate' type-id='e9e43b32' mangled-name='abi_amp_generate' visibility='default' elf-symbol-id='abi_amp_generate'/>
    <var-decl name='abi_amp_generate_from_tokens' type-id='33671443' mangled-name='abi_amp_generate_from_tokens' visibility='default' elf-symbol-id='abi_amp_generate_from_tokens'/>
    <var-decl name='abi_amp_generate_options_init' type-id='75cef655' mangled-name='abi_amp_generate_options_init' visibility='default' elf-symbol-id='abi_amp_generate_options_init'/>
    <var-decl name='abi_amp_generator_get_state' type-id='1fd13bb7' mangled-name='abi_amp_generator_get_state' visibility='default' elf-symbol-id='abi_amp_generator_get_state'/>
    <var-decl name='abi_amp_generator_new' type-id='767206be' mangled-name='abi_amp_generator_new' visibility='default' elf-symbol-id='abi_amp_generator_new'/>
    <var-decl name='abi_amp_generator_set_state' type-id='93a0cbd0' mangled-name='abi_amp_generator_set_state' visibility='default' elf-symbol-id='abi_amp_generator_set_state'/>
    <var-decl name='abi_amp_get_autocast_dtype' type-id='a871444d' mangled-name='abi_amp_get_autocast_dtype' visibility='default' elf-symbol-id='abi_amp_get_autocast_dtype'/>
    <var-decl name='abi_amp_get_autocast_matmul_mode' type-id='c47b576c' mangled-name='abi_amp_get_autocast_matmul_mode' visibility='default' elf-symbol-id='abi_amp_get_autocast_matmul_mode'/>
    <var-decl name='abi_amp_get_grad' type-id='7e8bcbca' mangled-name='abi_amp_get_grad' visibility='default' elf-symbol-id='abi_amp_get_grad'/>
    <var-decl name='abi_amp_get_num_threads' type-id='1db260e5' mangled-name='abi_amp_get_num_threads' visibility='default' elf-symbol-id='abi_amp_get_num_threads'/>
    <var-decl name='abi_amp_grad' type-id='a9f96fef' mangled-name='abi_amp_grad' visibility='default' elf-symbol-id='abi_amp_grad'/>
    <var-decl name='abi_amp_graph_call' type-id='b1537c88' mangled-name='abi_amp_graph_call' visibility='default' elf-symbol-id='abi_amp_graph_call'/>
    <var-decl name='abi_amp_graph_get_trace' type-id='a95ff9ca' mangled-name='abi_amp_graph_get_trace' visibility='default' elf-symbol-id='abi_amp_graph_get_trace'/>
    <var-decl name='abi_amp_graph_options_init' type-id='ab9955bc' mangled-name='abi_amp_graph_options_init' visibility='default' elf-symbol-id='abi_amp_graph_options_init'/>
    <var-decl name='abi_amp_graph_print' type-id='998b4a52' mangled-name='abi_amp_graph_print' visibility='default' elf-symbol-id='abi_amp_graph_print'/>
    <var-decl name='abi_amp_graph_trace_count' type-id='e2ec4291' mangled-name='abi_amp_graph_trace_count' visibility='default' elf-symbol-id='abi_amp_graph_trace_count'/>
    <var-decl name='abi_amp_gt' type-id='12953820' mangled-name='abi_amp_gt' visibility='default' elf-symbol-id='abi_amp_gt'/>
    <var-decl name='abi_amp_handle_check' type-id='8df2856e' mangled-name='abi_amp_handle_check' visibility='default' elf-symbol-id='abi_amp_handle_check'/>
    <var-decl name='abi_amp_handle_new' type-id='894913dd' mangled-name='abi_amp_handle_new' visibility='default' elf-symbol-id='abi_amp_handle_new'/>
    <var-decl name='abi_amp_heads_dense' type-id='14cd5b18' mangled-name='abi_amp_heads_dense' visibility='default' elf-symbol-id='abi_amp_heads_dense'/>
    <var-decl name='abi_amp_host_get_info' type-id='537d5cf4' mangled-name='abi_amp_host_get_info' visibility='default' elf-symbol-id='abi_amp_host_get_info'/>
    <var-decl name='abi_amp_hub_options_init' type-id='09067305' mangled-name='abi_amp_hub_options_init' visibility='default' elf-symbol-id='abi_amp_hub_options_init'/>
    <var-decl name='abi_amp_hub_resolve' type-id='9f44daaa' mangled-name='abi_amp_hub_resolve' visibility='default' elf-symbol-id='abi_amp_hub_resolve'/>
    <var-decl name='abi_amp_images_nchw' type-id='d09a3213' mangled-name='abi_amp_images_nchw' visibility='default' elf-symbol-id='abi_amp_images_nchw'/>
    <var-decl name='abi_amp_images_nhwc' type-id='d09a3213' mangled-name='abi_amp_images_nhwc' visibility='default' elf-symbol-id='abi_amp_images_nhwc'/>
    <var-decl name='abi_amp_index' type-id='7a172a60' mangled-name='abi_amp_index' visibility='default' elf-symbol-id='abi_amp_index'/>
    <var-decl name='abi_amp_index_put' type-id='5144f99c' mangled-name='abi_amp_index_put' visibility='default' elf-symbol-id='abi_amp_index_put'/>
    <var-decl name='abi_amp_is_autocast_available' type-id='af3b614d' mangled-name='abi_amp_is_autocast_available' visibility='default' elf-symbol-id='abi_amp_is_autocast_available'/>
    <var-decl name='abi_amp_is_autocast_cache_enabled' type-id='32246342' mangled-name='abi_amp_is_autocast_cache_enabled' visibility='default' elf-symbol-id='abi_amp_is_autocast_cache_enabled'/>
    <var-decl name='abi_amp_is_autocast_enabled' type-id='af3b614d' mangled-name='abi_amp_is_autocast_enabled' visibility='default' elf-symbol-id='abi_amp_is_autocast_enabled'/>
    <var-decl name='abi_amp_is_grad_enabled' type-id='32246342' mangled-name='abi_amp_is_grad_enabled' visibility='default' elf-symbol-id='abi_amp_is_grad_enabled'/>
    <var-decl name='abi_amp_is_leaf' type-id='446d928f' mangled-name='abi_amp_is_leaf' visibility='default' elf-symbol-id='abi_amp_is_leaf'/>
    <var-decl name='abi_amp_is_none' type-id='446d928f' mangled-name='abi_amp_is_none' visibility='default' elf-symbol-id='abi_amp_is_none'/>
    <var-decl name='abi_amp_is_tracing' type-id='32246342' mangled-name='abi_amp_is_tracing' visibility='default' elf-symbol-id='abi_amp_is_tracing'/>
    <var-decl name='abi_amp_item' type-id='10e5c7e8' mangled-name='abi_amp_item' visibility='default' elf-symbol-id='abi_amp_item'/>
    <var-decl name='abi_amp_layer_norm' type-id='f29ae521' mangled-name='abi_amp_layer_norm' visibility='default' elf-symbol-id='abi_amp_layer_norm'/>
    <var-decl name='abi_amp_le' type-id='12953820' mangled-name='abi_amp_le' visibility='default' elf-symbol-id='abi_amp_le'/>
    <var-decl name='abi_amp_linear' type-id='021a5a9a' mangled-name='abi_amp_linear' visibility='default' elf-symbol-id='abi_amp_linear'/>
    <var-decl name='abi_amp_linear_cross_entropy' type-id='85719bb1' mangled-name='abi_amp_linear_cross_entropy' visibility='default' elf-symbol-id='abi_amp_linear_cross_entropy'/>
    <var-decl name='abi_amp_linear_cross_entropy_options_init' type-id='35f6d1cc' mangled-name='abi_amp_linear_cross_entropy_options_init' visibility='default' elf-symbol-id='abi_amp_linear_cross_entropy_options_init'/>
    <var-decl name='abi_amp_list_append' type-id='dec2112c' mangled-name='abi_amp_list_append' visibility='default' elf-symbol-id='abi_amp_list_append'/>
    <var-decl name='abi_amp_list_count' type-id='b9ea7fbd' mangled-name='abi_amp_list_count' visibility='default' elf-symbol-id='abi_amp_list_count'/>
    <var-decl name='abi_amp_list_find' type-id='17286e19' mangled-name='abi_amp_list_find' visibility='default' elf-symbol-id='abi_amp_list_find'/>
    <var-decl name='abi_amp_list_find_optional' type-id='17286e19' mangled-name='abi_amp_list_find_optional' visibility='default' elf-symbol-id='abi_amp_list_find_optional'/>
    <var-decl name='abi_amp_list_name' type-id='4e8d636c' mangled-name='abi_amp_list_name' visibility='default' elf-symbol-id='abi_amp_list_name'/>
    <var-decl name='abi_amp_list_new' type-id='1bea4e47' mangled-name='abi_amp_list_new' visibility='default' elf-symbol-id='abi_amp_list_new'/>
    <var-decl name='abi_amp_list_tensor' type-id='fef9a329' mangled-name='abi_amp_list_tensor' visibility='default' elf-symbol-id='abi_amp_list_tensor'/>
    <var-decl name='abi_amp_list_to' type-id='aa6944c2' mangled-name='abi_amp_list_to' visibility='default' elf-symbol-id='abi_amp_list_to'/>
    <var-decl name='abi_amp_log' type-id='7e8bcbca' mangled-name='abi_amp_log' visibility='default' elf-symbol-id='abi_amp_log'/>
    <var-decl name='abi_amp_log_softmax' type-id='c5a42b59' mangled-name='abi_amp_log_softmax' visibility='default' elf-symbol-id='abi_amp_log_softmax'/>
    <var-decl name='abi_amp_lora_options_init' type-id='d02a62d8' mangled-name='abi_amp_lora_options_init' visibility='default' elf-symbol-id='abi_amp_lora_options_init'/>
    <var-decl name='abi_amp_loss_options_init' type-id='a0f8e705' mangled-name='abi_amp_loss_options_init' visibility='default' elf-symbol-id='abi_amp_loss_options_init'/>
    <var-decl name='abi_amp_lt' type-id='12953820' mangled-name='abi_amp_lt' visibility='default' elf-symbol-id='abi_amp_lt'/>
    <var-decl name='abi_amp_manual_seed' type-id='4a84e7de' mangled-name='abi_amp_manual_seed' visibility='default' elf-symbol-id='abi_amp_manual_seed'/>
    <var-decl name='abi_amp_masked_fill' type-id='021a5a9a' mangled-name='abi_amp_masked_fill' visibility='default' elf-symbol-id='abi_amp_masked_fill'/>
    <var-decl name='abi_amp_matmul' type-id='12953820' mangled-name='abi_amp_matmul' visibility='default' elf-symbol-id='abi_amp_matmul'/>
    <var-decl name='abi_amp_matmul_engine_count' type-id='1db260e5' mangled-name='abi_amp_matmul_engine_count' visibility='default' elf-symbol-id='abi_amp_matmul_engine_count'/>
    <var-decl name='abi_amp_matmul_get_engine_stats' type-id='161ebbef' mangled-name='abi_amp_matmul_get_engine_stats' visibility='default' elf-symbol-id='abi_amp_matmul_get_engine_stats'/>
    <var-decl name='abi_amp_matmul_get_stats' type-id='3e37faa5' mangled-name='abi_amp_matmul_get_stats' visibility='default' elf-symbol-id='abi_amp_matmul_get_stats'/>
    <var-decl name='abi_amp_matrix_dense' type-id='bff15538' mangled-name='abi_amp_matrix_dense' visibility='default' elf-symbol-id='abi_amp_matrix_dense'/>
    <var-decl name='abi_amp_matrix_transposed' type-id='deaf63da' mangled-name='abi_amp_matrix_transposed' visibility='default' elf-symbol-id='abi_amp_matrix_transposed'/>
    <var-decl name='abi_amp_max' type-id='7e8bcbca' mangled-name='abi_amp_max' visibility='default' elf-symbol-id='abi_amp_max'/>
    <var-decl name='abi_amp_max_dims' type-id='bd78a9c4' mangled-name='abi_amp_max_dims' visibility='default' elf-symbol-id='abi_amp_max_dims'/>
    <var-decl name='abi_amp_max_pool2d' type-id='b6bcd659' mangled-name='abi_amp_max_pool2d' visibility='default' elf-symbol-id='abi_amp_max_pool2d'/>
    <var-decl name='abi_amp_max_with_indices' type-id='13ca294b' mangled-name='abi_amp_max_with_indices' visibility='default' elf-symbol-id='abi_amp_max_with_indices'/>
    <var-decl name='abi_amp_maximum' type-id='12953820' mangled-name='abi_amp_maximum' visibility='default' elf-symbol-id='abi_amp_maximum'/>
    <var-decl name='abi_amp_mean' type-id='7e8bcbca' mangled-name='abi_amp_mean' visibility='default' elf-symbol-id='abi_amp_mean'/>
    <var-decl name='abi_amp_mean_dims' type-id='4b306050' mangled-name='abi_amp_mean_dims' visibility='default' elf-symbol-id='abi_amp_mean_dims'/>
    <var-decl name='abi_amp_memory_empty_cache' type-id='e1ba1c95' mangled-name='abi_amp_memory_empty_cache' visibility='default' elf-symbol-id='abi_amp_memory_empty_cache'/>
    <var-decl name='abi_amp_memory_get_stats' type-id='61597411' mangled-name='abi_amp_memory_get_stats' visibility='default' elf-symbol-id='abi_amp_memory_get_stats'/>
    <var-decl name='abi_amp_memory_reset_peak' type-id='e1ba1c95' mangled-name='abi_amp_memory_reset_peak' visibility='default' elf-symbol-id='abi_amp_memory_reset_peak'/>
    <var-decl name='abi_amp_minimum' type-id='12953820' mangled-name='abi_amp_minimum' visibility='default' elf-symbol-id='abi_amp_minimum'/>
    <var-decl name='abi_amp_model_add_lora' type-id='9dc39e75' mangled-name='abi_amp_model_add_lora' visibility='default' elf-symbol-id='abi_amp_model_add_lora'/>
    <var-decl name='abi_amp_model_audit' type-id='25be8198' mangled-name='abi_amp_model_audit' visibility='default' elf-symbol-id='abi_amp_model_audit'/>
    <var-decl name='abi_amp_model_config' type-id='67c75066' mangled-name='abi_amp_model_config' visibility='default' elf-symbol-id='abi_amp_model_config'/>
    <var-decl name='abi_amp_model_device' type-id='bbfce51a' mangled-name='abi_amp_model_device' visibility='default' elf-symbol-id='abi_amp_model_device'/>
    <var-decl name='abi_amp_model_export' type-id='f12dfdb7' mangled-name='abi_amp_model_export' visibility='default' elf-symbol-id='abi_amp_model_export'/>
    <var-decl name='abi_amp_model_export_with' type-id='a97d174e' mangled-name='abi_amp_model_export_with' visibility='default' elf-symbol-id='abi_amp_model_export_with'/>
    <var-decl name='abi_amp_model_forward' type-id='ec1db1a0' mangled-name='abi_amp_model_forward' visibility='default' elf-symbol-id='abi_amp_model_forward'/>
    <var-decl name='abi_amp_model_from_pretrained' type-id='8ddd4d2f' mangled-name='abi_amp_model_from_pretrained' visibility='default' elf-symbol-id='abi_amp_model_from_pretrained'/>
    <var-decl name='abi_amp_model_get_info' type-id='97c0346e' mangled-name='abi_amp_model_get_info' visibility='default' elf-symbol-id='abi_amp_model_get_info'/>
    <var-decl name='abi_amp_model_load_weights' type-id='f12dfdb7' mangled-name='abi_amp_model_load_weights' visibility='default' elf-symbol-id='abi_amp_model_load_weights'/>
    <var-decl name='abi_amp_model_loss' type-id='ec1db1a0' mangled-name='abi_amp_model_loss' visibility='default' elf-symbol-id='abi_amp_model_loss'/>
    <var-decl name='abi_amp_model_metadata' type-id='2ffd9064' mangled-name='abi_amp_model_metadata' visibility='default' elf-symbol-id='abi_amp_model_metadata'/>
    <var-decl name='abi_amp_model_module' type-id='810939a8' mangled-name='abi_amp_model_module' visibility='default' elf-symbol-id='abi_amp_model_module'/>
    <var-decl name='abi_amp_model_new' type-id='63780293' mangled-name='abi_amp_model_new' visibility='default' elf-symbol-id='abi_amp_model_new'/>
    <var-decl name='abi_amp_model_options_init' type-id='72143be7' mangled-name='abi_amp_model_options_init' visibility='default' elf-symbol-id='abi_amp_model_options_init'/>
    <var-decl name='abi_amp_model_state' type-id='9a4237a8' mangled-name='abi_amp_model_state' visibility='default' elf-symbol-id='abi_amp_model_state'/>
    <var-decl name='abi_amp_model_tokenizer' type-id='5b34aaf3' mangled-name='abi_amp_model_tokenizer' visibility='default' elf-symbol-id='abi_amp_model_tokenizer'/>
    <var-decl name='abi_amp_model_type_name' type-id='36b5e028' mangled-name='abi_amp_model_type_name' visibility='default' elf-symbol-id='abi_amp_model_type_name'/>
    <var-decl name='abi_amp_module_add_buffer' type-id='65a8438c' mangled-name='abi_amp_module_add_buffer' visibility='default' elf-symbol-id='abi_amp_module_add_buffer'/>
    <var-decl name='abi_amp_module_add_child' type-id='62484ccf' mangled-name='abi_amp_module_add_child' visibility='default' elf-symbol-id='abi_amp_module_add_child'/>
    <var-decl name='abi_amp_module_add_parameter' type-id='65a8438c' mangled-name='abi_amp_module_add_parameter' visibility='default' elf-symbol-id='abi_amp_module_add_parameter'/>
    <var-decl name='abi_amp_module_buffer' type-id='67fab385' mangled-name='abi_amp_module_buffer' visibility='default' elf-symbol-id='abi_amp_module_buffer'/>
    <var-decl name='abi_amp_module_child' type-id='350ecd66' mangled-name='abi_amp_module_child' visibility='default' elf-symbol-id='abi_amp_module_child'/>
    <var-decl name='abi_amp_module_def_init' type-id='893c7ddb' mangled-name='abi_amp_module_def_init' visibility='default' elf-symbol-id='abi_amp_module_def_init'/>
    <var-decl name='abi_amp_module_enter' type-id='4953535f' mangled-name='abi_amp_module_enter' visibility='default' elf-symbol-id='abi_amp_module_enter'/>
    <var-decl name='abi_amp_module_get_state' type-id='99b57e7f' mangled-name='abi_amp_module_get_state' visibility='default' elf-symbol-id='abi_amp_module_get_state'/>
    <var-decl name='abi_amp_module_is_training' type-id='dcdc2704' mangled-name='abi_amp_module_is_training' visibility='default' elf-symbol-id='abi_amp_module_is_training'/>
    <var-decl name='abi_amp_module_leave' type-id='9bb828fa' mangled-name='abi_amp_module_leave' visibility='default' elf-symbol-id='abi_amp_module_leave'/>
    <var-decl name='abi_amp_module_linear' type-id='288be741' mangled-name='abi_amp_module_linear' visibility='default' elf-symbol-id='abi_amp_module_linear'/>
    <var-decl name='abi_amp_module_linear_cross_entropy' type-id='6f7c73fe' mangled-name='abi_amp_module_linear_cross_entropy' visibility='default' elf-symbol-id='abi_amp_module_linear_cross_entropy'/>
    <var-decl name='abi_amp_module_mark_linear' type-id='4953535f' mangled-name='abi_amp_module_mark_linear' visibility='default' elf-symbol-id='abi_amp_module_mark_linear'/>
    <var-decl name='abi_amp_module_new' type-id='6e05426b' mangled-name='abi_amp_module_new' visibility='default' elf-symbol-id='abi_amp_module_new'/>
    <var-decl name='abi_amp_module_parameter' type-id='67fab385' mangled-name='abi_amp_module_parameter' visibility='default' elf-symbol-id='abi_amp_module_parameter'/>
    <var-decl name='abi_amp_module_parameters' type-id='99b57e7f' mangled-name='abi_amp_module_parameters' visibility='default' elf-symbol-id='abi_amp_module_parameters'/>
    <var-decl name='abi_amp_module_quantized_linear' type-id='2a855db0' mangled-name='abi_amp_module_quantized_linear' visibility='default' elf-symbol-id='abi_amp_module_quantized_linear'/>
    <var-decl name='abi_amp_module_remove_parameter' type-id='3ea73746' mangled-name='abi_amp_module_remove_parameter' visibility='default' elf-symbol-id='abi_amp_module_remove_parameter'/>
    <var-decl name='abi_amp_module_set_checkpointed' type-id='be13a003' mangled-name='abi_amp_module_set_checkpointed' visibility='default' elf-symbol-id='abi_amp_module_set_checkpointed'/>
    <var-decl name='abi_amp_module_set_state' type-id='53bc735b' mangled-name='abi_amp_module_set_state' visibility='default' elf-symbol-id='abi_amp_module_set_state'/>
    <var-decl name='abi_amp_module_set_training' type-id='be13a003' mangled-name='abi_amp_module_set_training' visibility='default' elf-symbol-id='abi_amp_module_set_training'/>
    <var-decl name='abi_amp_module_to' type-id='f108b422' mangled-name='abi_amp_module_to' visibility='default' elf-symbol-id='abi_amp_module_to'/>
    <var-decl name='abi_amp_monitor_begin' type-id='f9679889' mangled-name='abi_amp_monitor_begin' visibility='default' elf-symbol-id='abi_amp_monitor_begin'/>
    <var-decl name='abi_amp_monitor_end' type-id='f9679889' mangled-name='abi_amp_monitor_end' visibility='default' elf-symbol-id='abi_amp_monitor_end'/>
    <var-decl name='abi_amp_monitor_finding_count' type-id='d4d6bfce' mangled-name='abi_amp_monitor_finding_count' visibility='default' elf-symbol-id='abi_amp_monitor_finding_count'/>
    <var-decl name='abi_amp_monitor_get_finding' type-id='04b58674' mangled-name='abi_amp_monitor_get_finding' visibility='default' elf-symbol-id='abi_amp_monitor_get_finding'/>
    <var-decl name='abi_amp_monitor_json' type-id='35d2add6' mangled-name='abi_amp_monitor_json' visibility='default' elf-symbol-id='abi_amp_monitor_json'/>
    <var-decl name='abi_amp_monitor_new' type-id='829499a7' mangled-name='abi_amp_monitor_new' visibility='default' elf-symbol-id='abi_amp_monitor_new'/>
    <var-decl name='abi_amp_monitor_options_init' type-id='d3b5e3fa' mangled-name='abi_amp_monitor_options_init' visibility='default' elf-symbol-id='abi_amp_monitor_options_init'/>
    <var-decl name='abi_amp_monitor_record' type-id='23d76f14' mangled-name='abi_amp_monitor_record' visibility='default' elf-symbol-id='abi_amp_monitor_record'/>
    <var-decl name='abi_amp_monitor_record_metric' type-id='37a59fb0' mangled-name='abi_amp_monitor_record_metric' visibility='default' elf-symbol-id='abi_amp_monitor_record_metric'/>
    <var-decl name='abi_amp_monitor_summary' type-id='35d2add6' mangled-name='abi_amp_monitor_summary' visibility='default' elf-symbol-id='abi_amp_monitor_summary'/>
    <var-decl name='abi_amp_monitor_watch_next' type-id='3cf46d39' mangled-name='abi_amp_monitor_watch_next' visibility='default' elf-symbol-id='abi_amp_monitor_watch_next'/>
    <var-decl name='abi_amp_mse_loss' type-id='12953820' mangled-name='abi_amp_mse_loss' visibility='default' elf-symbol-id='abi_amp_mse_loss'/>
    <var-decl name='abi_amp_mse_loss_with' type-id='b5f7aed0' mangled-name='abi_amp_mse_loss_with' visibility='default' elf-symbol-id='abi_amp_mse_loss_with'/>
    <var-decl name='abi_amp_mul' type-id='12953820' mangled-name='abi_amp_mul' visibility='default' elf-symbol-id='abi_amp_mul'/>
    <var-decl name='abi_amp_mul_inplace' type-id='8305ed36' mangled-name='abi_amp_mul_inplace' visibility='default' elf-symbol-id='abi_amp_mul_inplace'/>
    <var-decl name='abi_amp_multinomial' type-id='61085e33' mangled-name='abi_amp_multinomial' visibility='default' elf-symbol-id='abi_amp_multinomial'/>
    <var-decl name='abi_amp_narrow' type-id='8e9fdda7' mangled-name='abi_amp_narrow' visibility='default' elf-symbol-id='abi_amp_narrow'/>
    <var-decl name='abi_amp_ne' type-id='12953820' mangled-name='abi_amp_ne' visibility='default' elf-symbol-id='abi_amp_ne'/>
    <var-decl name='abi_amp_neg' type-id='7e8bcbca' mangled-name='abi_amp_neg' visibility='default' elf-symbol-id='abi_amp_neg'/>
    <var-decl name='abi_amp_nn_avg_pool2d' type-id='69979b02' mangled-name='abi_amp_nn_avg_pool2d' visibility='default' elf-symbol-id='abi_amp_nn_avg_pool2d'/>
    <var-decl name='abi_amp_nn_batch_norm' type-id='a8fd6f72' mangled-name='abi_amp_nn_batch_norm' visibility='default' elf-symbol-id='abi_amp_nn_batch_norm'/>
    <var-decl name='abi_amp_nn_conv2d' type-id='c3b30e98' mangled-name='abi_amp_nn_conv2d' visibility='default' elf-symbol-id='abi_amp_nn_conv2d'/>
    <var-decl name='abi_amp_nn_dropout' type-id='a63d952e' mangled-name='abi_amp_nn_dropout' visibility='default' elf-symbol-id='abi_amp_nn_dropout'/>
    <var-decl name='abi_amp_nn_embedding' type-id='71cc8e09' mangled-name='abi_amp_nn_embedding' visibility='default' elf-symbol-id='abi_amp_nn_embedding'/>
    <var-decl name='abi_amp_nn_flatten' type-id='be0cd047' mangled-name='abi_amp_nn_flatten' visibility='default' elf-symbol-id='abi_amp_nn_flatten'/>
    <var-decl name='abi_amp_nn_gelu' type-id='be0cd047' mangled-name='abi_amp_nn_gelu' visibility='default' elf-symbol-id='abi_amp_nn_gelu'/>
    <var-decl name='abi_amp_nn_gelu_tanh' type-id='be0cd047' mangled-name='abi_amp_nn_gelu_tanh' visibility='default' elf-symbol-id='abi_amp_nn_gelu_tanh'/>
    <var-decl name='abi_amp_nn_layer_norm' type-id='8a9fc786' mangled-name='abi_amp_nn_layer_norm' visibility='default' elf-symbol-id='abi_amp_nn_layer_norm'/>
    <var-decl name='abi_amp_nn_linear' type-id='4385b6b9' mangled-name='abi_amp_nn_linear' visibility='default' elf-symbol-id='abi_amp_nn_linear'/>
    <var-decl name='abi_amp_nn_log_softmax' type-id='6442e742' mangled-name='abi_amp_nn_log_softmax' visibility='default' elf-symbol-id='abi_amp_nn_log_softmax'/>
    <var-decl name='abi_amp_nn_max_pool2d' type-id='69979b02' mangled-name='abi_amp_nn_max_pool2d' visibility='default' elf-symbol-id='abi_amp_nn_max_pool2d'/>
    <var-decl name='abi_amp_nn_relu' type-id='be0cd047' mangled-name='abi_amp_nn_relu' visibility='default' elf-symbol-id='abi_amp_nn_relu'/>
    <var-decl name='abi_amp_nn_rms_norm' type-id='450d564a' mangled-name='abi_amp_nn_rms_norm' visibility='default' elf-symbol-id='abi_amp_nn_rms_norm'/>
    <var-decl name='abi_amp_nn_sequential' type-id='1d3066e4' mangled-name='abi_amp_nn_sequential' visibility='default' elf-symbol-id='abi_amp_nn_sequential'/>
    <var-decl name='abi_amp_nn_sigmoid' type-id='be0cd047' mangled-name='abi_amp_nn_sigmoid' visibility='default' elf-symbol-id='abi_amp_nn_sigmoid'/>
    <var-decl name='abi_amp_nn_silu' type-id='be0cd047' mangled-name='abi_amp_nn_silu' visibility='default' elf-symbol-id='abi_amp_nn_silu'/>
    <var-decl name='abi_amp_nn_softmax' type-id='6442e742' mangled-name='abi_amp_nn_softmax' visibility='default' elf-symbol-id='abi_amp_nn_softmax'/>
    <var-decl name='abi_amp_nn_tanh' type-id='be0cd047' mangled-name='abi_amp_nn_tanh' visibility='default' elf-symbol-id='abi_amp_nn_tanh'/>
    <var-decl name='abi_amp_no_grad_begin' type-id='9bb828fa' mangled-name='abi_amp_no_grad_begin' visibility='default' elf-symbol-id='abi_amp_no_grad_begin'/>
    <var-decl name='abi_amp_no_grad_end' type-id='9bb828fa' mangled-name='abi_amp_no_grad_end' visibility='default' elf-symbol-id='abi_amp_no_grad_end'/>
    <var-decl name='abi_amp_none' type-id='1b93926c' mangled-name='abi_amp_none' visibility='default' elf-symbol-id='abi_amp_none'/>
    <var-decl name='abi_amp_optimizer_add_group' type-id='74fc0362' mangled-name='abi_amp_optimizer_add_group' visibility='default' elf-symbol-id='abi_amp_optimizer_add_group'/>
    <var-decl name='abi_amp_optimizer_adopt_state' type-id='ef9a7be8' mangled-name='abi_amp_optimizer_adopt_state' visibility='default' elf-symbol-id='abi_amp_optimizer_adopt_state'/>
    <var-decl name='abi_amp_optimizer_get_lr' type-id='862aa2f9' mangled-name='abi_amp_optimizer_get_lr' visibility='default' elf-symbol-id='abi_amp_optimizer_get_lr'/>
    <var-decl name='abi_amp_optimizer_get_options' type-id='f7480233' mangled-name='abi_amp_optimizer_get_options' visibility='default' elf-symbol-id='abi_amp_optimizer_get_options'/>
    <var-decl name='abi_amp_optimizer_get_schedule' type-id='d3c80e49' mangled-name='abi_amp_optimizer_get_schedule' visibility='default' elf-symbol-id='abi_amp_optimizer_get_schedule'/>
    <var-decl name='abi_amp_optimizer_get_state' type-id='15afdbde' mangled-name='abi_amp_optimizer_get_state' visibility='default' elf-symbol-id='abi_amp_optimizer_get_state'/>
    <var-decl name='abi_amp_optimizer_last_step_skipped' type-id='ecaad5bf' mangled-name='abi_amp_optimizer_last_step_skipped' visibility='default' elf-symbol-id='abi_amp_optimizer_last_step_skipped'/>
    <var-decl name='abi_amp_optimizer_new' type-id='4aed6156' mangled-name='abi_amp_optimizer_new' visibility='default' elf-symbol-id='abi_amp_optimizer_new'/>
    <var-decl name='abi_amp_optimizer_options_init' type-id='84c0133c' mangled-name='abi_amp_optimizer_options_init' visibility='default' elf-symbol-id='abi_amp_optimizer_options_init'/>
    <var-decl name='abi_amp_optimizer_set_options' type-id='0b9c7fe3' mangled-name='abi_amp_optimizer_set_options' visibility='default' elf-symbol-id='abi_amp_optimizer_set_options'/>
    <var-decl name='abi_amp_optimizer_set_schedule' type-id='d21c81b7' mangled-name='abi_amp_optimizer_set_schedule' visibility='default' elf-symbol-id='abi_amp_optimizer_set_schedule'/>
    <var-decl name='abi_amp_optimizer_set_state' type-id='ef9a7be8' mangled-name='abi_amp_optimizer_set_state' visibility='default' elf-symbol-id='abi_amp_optimizer_set_state'/>
    <var-decl name='abi_amp_optimizer_share_state' type-id='15afdbde' mangled-name='abi_amp_optimizer_share_state' visibility='default' elf-symbol-id='abi_amp_optimizer_share_state'/>
    <var-decl name='abi_amp_optimizer_step' type-id='c1f1a13e' mangled-name='abi_amp_optimizer_step' visibility='default' elf-symbol-id='abi_amp_optimizer_step'/>
    <var-decl name='abi_amp_optimizer_step_count' type-id='756f40d8' mangled-name='abi_amp_optimizer_step_count' visibility='default' elf-symbol-id='abi_amp_optimizer_step_count'/>
    <var-decl name='abi_amp_optimizer_zero_grad' type-id='c1f1a13e' mangled-name='abi_amp_optimizer_zero_grad' visibility='default' elf-symbol-id='abi_amp_optimizer_zero_grad'/>
    <var-decl name='abi_amp_optional_symbol' type-id='0a9476aa' mangled-name='abi_amp_optional_symbol' visibility='default' elf-symbol-id='abi_amp_optional_symbol'/>
    <var-decl name='abi_amp_options_read' type-id='1038b32f' mangled-name='abi_amp_options_read' visibility='default' elf-symbol-id='abi_amp_options_read'/>
    <var-decl name='abi_amp_options_write' type-id='063eef65' mangled-name='abi_amp_options_write' visibility='default' elf-symbol-id='abi_amp_options_write'/>
    <var-decl name='abi_amp_outer' type-id='12953820' mangled-name='abi_amp_outer' visibility='default' elf-symbol-id='abi_amp_outer'/>
    <var-decl name='abi_amp_outline_init' type-id='20fde1ed' mangled-name='abi_amp_outline_init' visibility='default' elf-symbol-id='abi_amp_outline_init'/>
    <var-decl name='abi_amp_override_audited_begin' type-id='d0625647' mangled-name='abi_amp_override_audited_begin' visibility='default' elf-symbol-id='abi_amp_override_audited_begin'/>
    <var-decl name='abi_amp_override_begin' type-id='b2faac73' mangled-name='abi_amp_override_begin' visibility='default' elf-symbol-id='abi_amp_override_begin'/>
    <var-decl name='abi_amp_override_end' type-id='9bb828fa' mangled-name='abi_amp_override_end' visibility='default' elf-symbol-id='abi_amp_override_end'/>
    <var-decl name='abi_amp_override_function_begin' type-id='b2faac73' mangled-name='abi_amp_override_function_begin' visibility='default' elf-symbol-id='abi_amp_override_function_begin'/>
    <var-decl name='abi_amp_override_module_begin' type-id='92a8b041' mangled-name='abi_amp_override_module_begin' visibility='default' elf-symbol-id='abi_amp_override_module_begin'/>
    <var-decl name='abi_amp_path_lock_new' type-id='a146f3cd' mangled-name='abi_amp_path_lock_new' visibility='default' elf-symbol-id='abi_amp_path_lock_new'/>
    <var-decl name='abi_amp_permute' type-id='ec23f7f4' mangled-name='abi_amp_permute' visibility='default' elf-symbol-id='abi_amp_permute'/>
    <var-decl name='abi_amp_plan_options_init' type-id='bf4c52b1' mangled-name='abi_amp_plan_options_init' visibility='default' elf-symbol-id='abi_amp_plan_options_init'/>
    <var-decl name='abi_amp_policy_lookup' type-id='178198a7' mangled-name='abi_amp_policy_lookup' visibility='default' elf-symbol-id='abi_amp_policy_lookup'/>
    <var-decl name='abi_amp_policy_register' type-id='ee681c4c' mangled-name='abi_amp_policy_register' visibility='default' elf-symbol-id='abi_amp_policy_register'/>
    <var-decl name='abi_amp_pool2d_options_init' type-id='9f51e5c0' mangled-name='abi_amp_pool2d_options_init' visibility='default' elf-symbol-id='abi_amp_pool2d_options_init'/>
    <var-decl name='abi_amp_pow' type-id='12953820' mangled-name='abi_amp_pow' visibility='default' elf-symbol-id='abi_amp_pow'/>
    <var-decl name='abi_amp_precision_get_info' type-id='1ff78e7c' mangled-name='abi_amp_precision_get_info' visibility='default' elf-symbol-id='abi_amp_precision_get_info'/>
    <var-decl name='abi_amp_precision_name' type-id='36b5e028' mangled-name='abi_amp_precision_name' visibility='default' elf-symbol-id='abi_amp_precision_name'/>
    <var-decl name='abi_amp_quantize' type-id='c8fe3b64' mangled-name='abi_amp_quantize' visibility='default' elf-symbol-id='abi_amp_quantize'/>
    <var-decl name='abi_amp_quantize_options_init' type-id='d3c3f049' mangled-name='abi_amp_quantize_options_init' visibility='default' elf-symbol-id='abi_amp_quantize_options_init'/>
    <var-decl name='abi_amp_quantized_linear' type-id='f57032b5' mangled-name='abi_amp_quantized_linear' visibility='default' elf-symbol-id='abi_amp_quantized_linear'/>
    <var-decl name='abi_amp_rand' type-id='2099ad35' mangled-name='abi_amp_rand' visibility='default' elf-symbol-id='abi_amp_rand'/>
    <var-decl name='abi_amp_randn' type-id='2099ad35' mangled-name='abi_amp_randn' visibility='default' elf-symbol-id='abi_amp_randn'/>
    <var-decl name='abi_amp_randperm' type-id='43451c35' mangled-name='abi_amp_randperm' visibility='default' elf-symbol-id='abi_amp_randperm'/>
    <var-decl name='abi_amp_raw_activation' type-id='5f3d3337' mangled-name='abi_amp_raw_activation' visibility='default' elf-symbol-id='abi_amp_raw_activation'/>
    <var-decl name='abi_amp_raw_activation_backward' type-id='99cbd348' mangled-name='abi_amp_raw_activation_backward' visibility='default' elf-symbol-id='abi_amp_raw_activation_backward'/>
    <var-decl name='abi_amp_raw_adamw' type-id='584d7ef3' mangled-name='abi_amp_raw_adamw' visibility='default' elf-symbol-id='abi_amp_raw_adamw'/>
    <var-decl name='abi_amp_raw_adamw_group_init' type-id='dc1a83d4' mangled-name='abi_amp_raw_adamw_group_init' visibility='default' elf-symbol-id='abi_amp_raw_adamw_group_init'/>
    <var-decl name='abi_amp_raw_adamw_options_init' type-id='fe15ae7f' mangled-name='abi_amp_raw_adamw_options_init' visibility='default' elf-symbol-id='abi_amp_raw_adamw_options_init'/>
    <var-decl name='abi_amp_raw_attention' type-id='8fb57934' mangled-name='abi_amp_raw_attention' visibility='default' elf-symbol-id='abi_amp_raw_attention'/>
    <var-decl name='abi_amp_raw_attention_backward' type-id='7749f373' mangled-name='abi_amp_raw_attention_backward' visibility='default' elf-symbol-id='abi_amp_raw_attention_backward'/>
    <var-decl name='abi_amp_raw_attention_options_init' type-id='df5f0265' mangled-name='abi_amp_raw_attention_options_init' visibility='default' elf-symbol-id='abi_amp_raw_attention_options_init'/>
    <var-decl name='abi_amp_raw_cast' type-id='b4b43269' mangled-name='abi_amp_raw_cast' visibility='default' elf-symbol-id='abi_amp_raw_cast'/>
    <var-decl name='abi_amp_raw_conv2d' type-id='8aea9e3d' mangled-name='abi_amp_raw_conv2d' visibility='default' elf-symbol-id='abi_amp_raw_conv2d'/>
    <var-decl name='abi_amp_raw_conv2d_grad_input' type-id='e2483a69' mangled-name='abi_amp_raw_conv2d_grad_input' visibility='default' elf-symbol-id='abi_amp_raw_conv2d_grad_input'/>
    <var-decl name='abi_amp_raw_conv2d_grad_weight' type-id='d5dcfc4d' mangled-name='abi_amp_raw_conv2d_grad_weight' visibility='default' elf-symbol-id='abi_amp_raw_conv2d_grad_weight'/>
    <var-decl name='abi_amp_raw_conv2d_options_init' type-id='69b821c1' mangled-name='abi_amp_raw_conv2d_options_init' visibility='default' elf-symbol-id='abi_amp_raw_conv2d_options_init'/>
    <var-decl name='abi_amp_raw_dropout' type-id='04b3ef74' mangled-name='abi_amp_raw_dropout' visibility='default' elf-symbol-id='abi_amp_raw_dropout'/>
    <var-decl name='abi_amp_raw_float8_cast' type-id='2ef8bd19' mangled-name='abi_amp_raw_float8_cast' visibility='default' elf-symbol-id='abi_amp_raw_float8_cast'/>
    <var-decl name='abi_amp_raw_linear_cross_entropy' type-id='ec452709' mangled-name='abi_amp_raw_linear_cross_entropy' visibility='default' elf-symbol-id='abi_amp_raw_linear_cross_entropy'/>
    <var-decl name='abi_amp_raw_linear_cross_entropy_backward' type-id='6799a3e3' mangled-name='abi_amp_raw_linear_cross_entropy_backward' visibility='default' elf-symbol-id='abi_amp_raw_linear_cross_entropy_backward'/>
    <var-decl name='abi_amp_raw_linear_cross_entropy_options_init' type-id='aec8ada1' mangled-name='abi_amp_raw_linear_cross_entropy_options_init' visibility='default' elf-symbol-id='abi_amp_raw_linear_cross_entropy_options_init'/>
    <var-decl name='abi_amp_raw_matmul' type-id='63defdac' mangled-name='abi_amp_raw_matmul' visibility='default' elf-symbol-id='abi_amp_raw_matmul'/>
    <var-decl name='abi_amp_raw_matmul_options_init' type-id='45390d9d' mangled-name='abi_amp_raw_matmul_options_init' visibility='default' elf-symbol-id='abi_amp_raw_matmul_options_init'/>
    <var-decl name='abi_amp_raw_matmul_packed' type-id='ad281582' mangled-name='abi_amp_raw_matmul_packed' visibility='default' elf-symbol-id='abi_amp_raw_matmul_packed'/>
    <var-decl name='abi_amp_raw_norm' type-id='792afca8' mangled-name='abi_amp_raw_norm' visibility='default' elf-symbol-id='abi_amp_raw_norm'/>
    <var-decl name='abi_amp_raw_norm_backward' type-id='20564765' mangled-name='abi_amp_raw_norm_backward' visibility='default' elf-symbol-id='abi_amp_raw_norm_backward'/>
    <var-decl name='abi_amp_raw_norm_options_init' type-id='65337fb3' mangled-name='abi_amp_raw_norm_options_init' visibility='default' elf-symbol-id='abi_amp_raw_norm_options_init'/>
    <var-decl name='abi_amp_raw_pack' type-id='d6b47a2b' mangled-name='abi_amp_raw_pack' visibility='default' elf-symbol-id='abi_amp_raw_pack'/>
    <var-decl name='abi_amp_raw_rope' type-id='275c8cf6' mangled-name='abi_amp_raw_rope' visibility='default' elf-symbol-id='abi_amp_raw_rope'/>
    <var-decl name='abi_amp_raw_rope_backward' type-id='275c8cf6' mangled-name='abi_amp_raw_rope_backward' visibility='default' elf-symbol-id='abi_amp_raw_rope_backward'/>
    <var-decl name='abi_amp_raw_scaler_get_scale' type-id='1d4aa2cd' mangled-name='abi_amp_raw_scaler_get_scale' visibility='default' elf-symbol-id='abi_amp_raw_scaler_get_scale'/>
    <var-decl name='abi_amp_raw_scaler_get_state' type-id='3b2f552e' mangled-name='abi_amp_raw_scaler_get_state' visibility='default' elf-symbol-id='abi_amp_raw_scaler_get_state'/>
    <var-decl name='abi_amp_raw_scaler_new' type-id='cd02d157' mangled-name='abi_amp_raw_scaler_new' visibility='default' elf-symbol-id='abi_amp_raw_scaler_new'/>
    <var-decl name='abi_amp_raw_scaler_set_state' type-id='bdb550f6' mangled-name='abi_amp_raw_scaler_set_state' visibility='default' elf-symbol-id='abi_amp_raw_scaler_set_state'/>
    <var-decl name='abi_amp_raw_scaler_unscale' type-id='4d25696f' mangled-name='abi_amp_raw_scaler_unscale' visibility='default' elf-symbol-id='abi_amp_raw_scaler_unscale'/>
    <var-decl name='abi_amp_raw_scaler_update' type-id='94c12406' mangled-name='abi_amp_raw_scaler_update' visibility='default' elf-symbol-id='abi_amp_raw_scaler_update'/>
    <var-decl name='abi_amp_raw_unscale' type-id='046a2aa8' mangled-name='abi_amp_raw_unscale' visibility='default' elf-symbol-id='abi_amp_raw_unscale'/>
    <var-decl name='abi_amp_recipe_convert' type-id='08f152cf' mangled-name='abi_amp_recipe_convert' visibility='default' elf-symbol-id='abi_amp_recipe_convert'/>
    <var-decl name='abi_amp_recipe_linear' type-id='4a8f44f1' mangled-name='abi_amp_recipe_linear' visibility='default' elf-symbol-id='abi_amp_recipe_linear'/>
    <var-decl name='abi_amp_recipe_linear_cross_entropy' type-id='7192ee10' mangled-name='abi_amp_recipe_linear_cross_entropy' visibility='default' elf-symbol-id='abi_amp_recipe_linear_cross_entropy'/>
    <var-decl name='abi_amp_recipe_name' type-id='36b5e028' mangled-name='abi_amp_recipe_name' visibility='default' elf-symbol-id='abi_amp_recipe_name'/>
    <var-decl name='abi_amp_recipe_remove' type-id='4953535f' mangled-name='abi_amp_recipe_remove' visibility='default' elf-symbol-id='abi_amp_recipe_remove'/>
    <var-decl name='abi_amp_release' type-id='b7f9d8e6' mangled-name='abi_amp_release' visibility='default' elf-symbol-id='abi_amp_release'/>
    <var-decl name='abi_amp_relu' type-id='7e8bcbca' mangled-name='abi_amp_relu' visibility='default' elf-symbol-id='abi_amp_relu'/>
    <var-decl name='abi_amp_replacement_commit' type-id='5504f4ff' mangled-name='abi_amp_replacement_commit' visibility='default' elf-symbol-id='abi_amp_replacement_commit'/>
    <var-decl name='abi_amp_replacement_new' type-id='7c14de6a' mangled-name='abi_amp_replacement_new' visibility='default' elf-symbol-id='abi_amp_replacement_new'/>
    <var-decl name='abi_amp_replacement_write' type-id='fc075b1a' mangled-name='abi_amp_replacement_write' visibility='default' elf-symbol-id='abi_amp_replacement_write'/>
    <var-decl name='abi_amp_replica_exchange' type-id='d7f0602b' mangled-name='abi_amp_replica_exchange' visibility='default' elf-symbol-id='abi_amp_replica_exchange'/>
    <var-decl name='abi_amp_replica_new' type-id='d7d24bb9' mangled-name='abi_amp_replica_new' visibility='default' elf-symbol-id='abi_amp_replica_new'/>
    <var-decl name='abi_amp_replica_options_init' type-id='45bb3b64' mangled-name='abi_amp_replica_options_init' visibility='default' elf-symbol-id='abi_amp_replica_options_init'/>
    <var-decl name='abi_amp_replica_replace_buffer' type-id='b029bbb0' mangled-name='abi_amp_replica_replace_buffer' visibility='default' elf-symbol-id='abi_amp_replica_replace_buffer'/>
    <var-decl name='abi_amp_replica_set_accumulating' type-id='ebfc2f2f' mangled-name='abi_amp_replica_set_accumulating' visibility='default' elf-symbol-id='abi_amp_replica_set_accumulating'/>
    <var-decl name='abi_amp_replica_set_samples' type-id='58ecf7f2' mangled-name='abi_amp_replica_set_samples' visibility='default' elf-symbol-id='abi_amp_replica_set_samples'/>
    <var-decl name='abi_amp_replica_shard_optimizer' type-id='b4aea643' mangled-name='abi_amp_replica_shard_optimizer' visibility='default' elf-symbol-id='abi_amp_replica_shard_optimizer'/>
    <var-decl name='abi_amp_report_save' type-id='ac747093' mangled-name='abi_amp_report_save' visibility='default' elf-symbol-id='abi_amp_report_save'/>
    <var-decl name='abi_amp_requires_grad' type-id='446d928f' mangled-name='abi_amp_requires_grad' visibility='default' elf-symbol-id='abi_amp_requires_grad'/>
    <var-decl name='abi_amp_reshape' type-id='ec23f7f4' mangled-name='abi_amp_reshape' visibility='default' elf-symbol-id='abi_amp_reshape'/>
    <var-decl name='abi_amp_retain' type-id='5ad9edb6' mangled-name='abi_amp_retain' visibility='default' elf-symbol-id='abi_amp_retain'/>
    <var-decl name='abi_amp_rms_norm' type-id='e6680203' mangled-name='abi_amp_rms_norm' visibility='default' elf-symbol-id='abi_amp_rms_norm'/>
    <var-decl name='abi_amp_rope' type-id='021a5a9a' mangled-name='abi_amp_rope' visibility='default' elf-symbol-id='abi_amp_rope'/>
    <var-decl name='abi_amp_run_callback' type-id='5f8ed979' mangled-name='abi_amp_run_callback' visibility='default' elf-symbol-id='abi_amp_run_callback'/>
    <var-decl name='abi_amp_safetensors_check_writable' type-id='e1ba1c95' mangled-name='abi_amp_safetensors_check_writable' visibility='default' elf-symbol-id='abi_amp_safetensors_check_writable'/>
    <var-decl name='abi_amp_safetensors_count' type-id='30570022' mangled-name='abi_amp_safetensors_count' visibility='default' elf-symbol-id='abi_amp_safetensors_count'/>
    <var-decl name='abi_amp_safetensors_get_info' type-id='aa1973f1' mangled-name='abi_amp_safetensors_get_info' visibility='default' elf-symbol-id='abi_amp_safetensors_get_info'/>
    <var-decl name='abi_amp_safetensors_load' type-id='eaab7281' mangled-name='abi_amp_safetensors_load' visibility='default' elf-symbol-id='abi_amp_safetensors_load'/>
    <var-decl name='abi_amp_safetensors_metadata' type-id='a946e419' mangled-name='abi_amp_safetensors_metadata' visibility='default' elf-symbol-id='abi_amp_safetensors_metadata'/>
    <var-decl name='abi_amp_safetensors_name' type-id='4a172f21' mangled-name='abi_amp_safetensors_name' visibility='default' elf-symbol-id='abi_amp_safetensors_name'/>
    <var-decl name='abi_amp_safetensors_open' type-id='7f11803b' mangled-name='abi_amp_safetensors_open' visibility='default' elf-symbol-id='abi_amp_safetensors_open'/>
    <var-decl name='abi_amp_safetensors_read' type-id='056399c1' mangled-name='abi_amp_safetensors_read' visibility='default' elf-symbol-id='abi_amp_safetensors_read'/>
    <var-decl name='abi_amp_safetensors_save' type-id='fac8d549' mangled-name='abi_amp_safetensors_save' visibility='default' elf-symbol-id='abi_amp_safetensors_save'/>
    <var-decl name='abi_amp_safetensors_save_from' type-id='64a88b89' mangled-name='abi_amp_safetensors_save_from' visibility='default' elf-symbol-id='abi_amp_safetensors_save_from'/>
    <var-decl name='abi_amp_saved_run_open' type-id='31f64d8f' mangled-name='abi_amp_saved_run_open' visibility='default' elf-symbol-id='abi_amp_saved_run_open'/>
    <var-decl name='abi_amp_saved_run_setting' type-id='6150ae3d' mangled-name='abi_amp_saved_run_setting' visibility='default' elf-symbol-id='abi_amp_saved_run_setting'/>
    <var-decl name='abi_amp_scalar' type-id='4077ef2d' mangled-name='abi_amp_scalar' visibility='default' elf-symbol-id='abi_amp_scalar'/>
    <var-decl name='abi_amp_scalar_int' type-id='7f520a3f' mangled-name='abi_amp_scalar_int' visibility='default' elf-symbol-id='abi_amp_scalar_int'/>
    <var-decl name='abi_amp_scaled_dot_product_attention' type-id='ed57c357' mangled-name='abi_amp_scaled_dot_product_attention' visibility='default' elf-symbol-id='abi_amp_scaled_dot_product_attention'/>
    <var-decl name='abi_amp_scaled_matmul' type-id='9244235c' mangled-name='abi_amp_scaled_matmul' visibility='default' elf-symbol-id='abi_amp_scaled_matmul'/>
    <var-decl name='abi_amp_scaler_get_scale' type-id='bcc3ffec' mangled-name='abi_amp_scaler_get_scale' visibility='default' elf-symbol-id='abi_amp_scaler_get_scale'/>
    <var-decl name='abi_amp_scaler_get_state' type-id='d26b2424' mangled-name='abi_amp_scaler_get_state' visibility='default' elf-symbol-id='abi_amp_scaler_get_state'/>
    <var-decl name='abi_amp_scaler_is_enabled' type-id='55ba77b8' mangled-name='abi_amp_scaler_is_enabled' visibility='default' elf-symbol-id='abi_amp_scaler_is_enabled'/>
    <var-decl name='abi_amp_scaler_last_step_applied' type-id='42f073b7' mangled-name='abi_amp_scaler_last_step_applied' visibility='default' elf-symbol-id='abi_amp_scaler_last_step_applied'/>
    <var-decl name='abi_amp_scaler_new' type-id='2849e23b' mangled-name='abi_amp_scaler_new' visibility='default' elf-symbol-id='abi_amp_scaler_new'/>
    <var-decl name='abi_amp_scaler_options_init' type-id='0773a090' mangled-name='abi_amp_scaler_options_init' visibility='default' elf-symbol-id='abi_amp_scaler_options_init'/>
    <var-decl name='abi_amp_scaler_scale' type-id='01f1c8e9' mangled-name='abi_amp_scaler_scale' visibility='default' elf-symbol-id='abi_amp_scaler_scale'/>
    <var-decl name='abi_amp_scaler_set_state' type-id='392981d5' mangled-name='abi_amp_scaler_set_state' visibility='default' elf-symbol-id='abi_amp_scaler_set_state'/>
    <var-decl name='abi_amp_scaler_step' type-id='5ad15f5b' mangled-name='abi_amp_scaler_step' visibility='default' elf-symbol-id='abi_amp_scaler_step'/>
    <var-decl name='abi_amp_scaler_unscale' type-id='5ad15f5b' mangled-name='abi_amp_scaler_unscale' visibility='default' elf-symbol-id='abi_amp_scaler_unscale'/>
    <var-decl name='abi_amp_scaler_update' type-id='27b13fbf' mangled-name='abi_amp_scaler_update' visibility='default' elf-symbol-id='abi_amp_scaler_update'/>
    <var-decl name='abi_amp_scaler_update_to' type-id='efff1302' mangled-name='abi_amp_scaler_update_to' visibility='default' elf-symbol-id='abi_amp_scaler_update_to'/>
    <var-decl name='abi_amp_schedule_init' type-id='bbe163d0' mangled-name='abi_amp_schedule_init' visibility='default' elf-symbol-id='abi_amp_schedule_init'/>
    <var-decl name='abi_amp_scope_begin' type-id='0838a534' mangled-name='abi_amp_scope_begin' visibility='default' elf-symbol-id='abi_amp_scope_begin'/>
    <var-decl name='abi_amp_scope_end' type-id='92235bd4' mangled-name='abi_amp_scope_end' visibility='default' elf-symbol-id='abi_amp_scope_end'/>
    <var-decl name='abi_amp_scope_return' type-id='ee703720' mangled-name='abi_amp_scope_return' visibility='default' elf-symbol-id='abi_amp_scope_return'/>
    <var-decl name='abi_amp_set_autocast_cache_enabled' type-id='eddee094' mangled-name='abi_amp_set_autocast_cache_enabled' visibility='default' elf-symbol-id='abi_amp_set_autocast_cache_enabled'/>
    <var-decl name='abi_amp_set_autocast_dtype' type-id='ded604fd' mangled-name='abi_amp_set_autocast_dtype' visibility='default' elf-symbol-id='abi_amp_set_autocast_dtype'/>
    <var-decl name='abi_amp_set_autocast_enabled' type-id='62722cc5' mangled-name='abi_amp_set_autocast_enabled' visibility='default' elf-symbol-id='abi_amp_set_autocast_enabled'/>
    <var-decl name='abi_amp_set_data' type-id='8305ed36' mangled-name='abi_amp_set_data' visibility='default' elf-symbol-id='abi_amp_set_data'/>
    <var-decl name='abi_amp_set_grad' type-id='8305ed36' mangled-name='abi_amp_set_grad' visibility='default' elf-symbol-id='abi_amp_set_grad'/>
    <var-decl name='abi_amp_set_grad_enabled' type-id='eddee094' mangled-name='abi_amp_set_grad_enabled' visibility='default' elf-symbol-id='abi_amp_set_grad_enabled'/>
    <var-decl name='abi_amp_set_num_threads' type-id='63adf4fd' mangled-name='abi_amp_set_num_threads' visibility='default' elf-symbol-id='abi_amp_set_num_threads'/>
    <var-decl name='abi_amp_set_requires_grad' type-id='d45518ac' mangled-name='abi_amp_set_requires_grad' visibility='default' elf-symbol-id='abi_amp_set_requires_grad'/>
    <var-decl name='abi_amp_set_warning_handler' type-id='28184f20' mangled-name='abi_amp_set_warning_handler' visibility='default' elf-symbol-id='abi_amp_set_warning_handler'/>
    <var-decl name='abi_amp_sgd' type-id='3967ed21' mangled-name='abi_amp_sgd' visibility='default' elf-symbol-id='abi_amp_sgd'/>
    <var-decl name='abi_amp_sigmoid' type-id='7e8bcbca' mangled-name='abi_amp_sigmoid' visibility='default' elf-symbol-id='abi_amp_sigmoid'/>
    <var-decl name='abi_amp_silu' type-id='7e8bcbca' mangled-name='abi_amp_silu' visibility='default' elf-symbol-id='abi_amp_silu'/>
    <var-decl name='abi_amp_sin' type-id='7e8bcbca' mangled-name='abi_amp_sin' visibility='default' elf-symbol-id='abi_amp_sin'/>
    <var-decl name='abi_amp_slice' type-id='91369d3e' mangled-name='abi_amp_slice' visibility='default' elf-symbol-id='abi_amp_slice'/>
    <var-decl name='abi_amp_softmax' type-id='c5a42b59' mangled-name='abi_amp_softmax' visibility='default' elf-symbol-id='abi_amp_softmax'/>
    <var-decl name='abi_amp_split' type-id='c01d074f' mangled-name='abi_amp_split' visibility='default' elf-symbol-id='abi_amp_split'/>
    <var-decl name='abi_amp_sqrt' type-id='7e8bcbca' mangled-name='abi_amp_sqrt' visibility='default' elf-symbol-id='abi_amp_sqrt'/>
    <var-decl name='abi_amp_stack' type-id='8d616491' mangled-name='abi_amp_stack' visibility='default' elf-symbol-id='abi_amp_stack'/>
    <var-decl name='abi_amp_stream_open' type-id='6d05c4da' mangled-name='abi_amp_stream_open' visibility='default' elf-symbol-id='abi_amp_stream_open'/>
    <var-decl name='abi_amp_stream_read' type-id='f416aa5b' mangled-name='abi_amp_stream_read' visibility='default' elf-symbol-id='abi_amp_stream_read'/>
    <var-decl name='abi_amp_stream_read_at' type-id='214eb842' mangled-name='abi_amp_stream_read_at' visibility='default' elf-symbol-id='abi_amp_stream_read_at'/>
    <var-decl name='abi_amp_stream_size' type-id='b862a5c5' mangled-name='abi_amp_stream_size' visibility='default' elf-symbol-id='abi_amp_stream_size'/>
    <var-decl name='abi_amp_sub' type-id='12953820' mangled-name='abi_amp_sub' visibility='default' elf-symbol-id='abi_amp_sub'/>
    <var-decl name='abi_amp_sub_inplace' type-id='8305ed36' mangled-name='abi_amp_sub_inplace' visibility='default' elf-symbol-id='abi_amp_sub_inplace'/>
    <var-decl name='abi_amp_sum' type-id='7e8bcbca' mangled-name='abi_amp_sum' visibility='default' elf-symbol-id='abi_amp_sum'/>
    <var-decl name='abi_amp_sum_dims' type-id='4b306050' mangled-name='abi_amp_sum_dims' visibility='default' elf-symbol-id='abi_amp_sum_dims'/>
    <var-decl name='abi_amp_swiglu' type-id='12953820' mangled-name='abi_amp_swiglu' visibility='default' elf-symbol-id='abi_amp_swiglu'/>
    <var-decl name='abi_amp_synchronize' type-id='e1ba1c95' mangled-name='abi_amp_synchronize' visibility='default' elf-symbol-id='abi_amp_synchronize'/>
    <var-decl name='abi_amp_tanh' type-id='7e8bcbca' mangled-name='abi_amp_tanh' visibility='default' elf-symbol-id='abi_amp_tanh'/>
    <var-decl name='abi_amp_tensor_data' type-id='f6fcbde1' mangled-name='abi_amp_tensor_data' visibility='default' elf-symbol-id='abi_amp_tensor_data'/>
    <var-decl name='abi_amp_tensor_device' type-id='8a8dc57e' mangled-name='abi_amp_tensor_device' visibility='default' elf-symbol-id='abi_amp_tensor_device'/>
    <var-decl name='abi_amp_tensor_dtype' type-id='06dc5d8f' mangled-name='abi_amp_tensor_dtype' visibility='default' elf-symbol-id='abi_amp_tensor_dtype'/>
    <var-decl name='abi_amp_tensor_is_contiguous' type-id='446d928f' mangled-name='abi_amp_tensor_is_contiguous' visibility='default' elf-symbol-id='abi_amp_tensor_is_contiguous'/>
    <var-decl name='abi_amp_tensor_mutable_data' type-id='b2ff657e' mangled-name='abi_amp_tensor_mutable_data' visibility='default' elf-symbol-id='abi_amp_tensor_mutable_data'/>
    <var-decl name='abi_amp_tensor_ndim' type-id='76d4e096' mangled-name='abi_amp_tensor_ndim' visibility='default' elf-symbol-id='abi_amp_tensor_ndim'/>
    <var-decl name='abi_amp_tensor_numel' type-id='76d4e097' mangled-name='abi_amp_tensor_numel' visibility='default' elf-symbol-id='abi_amp_tensor_numel'/>
    <var-decl name='abi_amp_tensor_read' type-id='dbc30c02' mangled-name='abi_amp_tensor_read' visibility='default' elf-symbol-id='abi_amp_tensor_read'/>
    <var-decl name='abi_amp_tensor_shape' type-id='c7000d92' mangled-name='abi_amp_tensor_shape' visibility='default' elf-symbol-id='abi_amp_tensor_shape'/>
    <var-decl name='abi_amp_tensor_strides' type-id='c7000d92' mangled-name='abi_amp_tensor_strides' visibility='default' elf-symbol-id='abi_amp_tensor_strides'/>
    <var-decl name='abi_amp_text_data' type-id='8a2addd0' mangled-name='abi_amp_text_data' visibility='default' elf-symbol-id='abi_amp_text_data'/>
    <var-decl name='abi_amp_text_size' type-id='6d0963f8' mangled-name='abi_amp_text_size' visibility='default' elf-symbol-id='abi_amp_text_size'/>
    <var-decl name='abi_amp_to_device' type-id='ba54daa1' mangled-name='abi_amp_to_device' visibility='default' elf-symbol-id='abi_amp_to_device'/>
    <var-decl name='abi_amp_to_dlpack' type-id='5b942759' mangled-name='abi_amp_to_dlpack' visibility='default' elf-symbol-id='abi_amp_to_dlpack'/>
    <var-decl name='abi_amp_to_dlpack_unversioned' type-id='c32b6216' mangled-name='abi_amp_to_dlpack_unversioned' visibility='default' elf-symbol-id='abi_amp_to_dlpack_unversioned'/>
    <var-decl name='abi_amp_tokenizer_config' type-id='e15398ca' mangled-name='abi_amp_tokenizer_config' visibility='default' elf-symbol-id='abi_amp_tokenizer_config'/>
    <var-decl name='abi_amp_tokenizer_decode' type-id='5b475e59' mangled-name='abi_amp_tokenizer_decode' visibility='default' elf-symbol-id='abi_amp_tokenizer_decode'/>
    <var-decl name='abi_amp_tokenizer_encode' type-id='32949dad' mangled-name='abi_amp_tokenizer_encode' visibility='default' elf-symbol-id='abi_amp_tokenizer_encode'/>
    <var-decl name='abi_amp_tokenizer_get_info' type-id='a017b16e' mangled-name='abi_amp_tokenizer_get_info' visibility='default' elf-symbol-id='abi_amp_tokenizer_get_info'/>
    <var-decl name='abi_amp_tokenizer_json' type-id='e15398ca' mangled-name='abi_amp_tokenizer_json' visibility='default' elf-symbol-id='abi_amp_tokenizer_json'/>
    <var-decl name='abi_amp_tokenizer_load' type-id='e84a3339' mangled-name='abi_amp_tokenizer_load' visibility='default' elf-symbol-id='abi_amp_tokenizer_load'/>
    <var-decl name='abi_amp_tokenizer_new' type-id='2fad69b2' mangled-name='abi_amp_tokenizer_new' visibility='default' elf-symbol-id='abi_amp_tokenizer_new'/>
    <var-decl name='abi_amp_tokenizer_none' type-id='b5f7d200' mangled-name='abi_amp_tokenizer_none' visibility='default' elf-symbol-id='abi_amp_tokenizer_none'/>
    <var-decl name='abi_amp_tokenizer_open' type-id='65511263' mangled-name='abi_amp_tokenizer_open' visibility='default' elf-symbol-id='abi_amp_tokenizer_open'/>
    <var-decl name='abi_amp_topk' type-id='7efe788a' mangled-name='abi_amp_topk' visibility='default' elf-symbol-id='abi_amp_topk'/>
    <var-decl name='abi_amp_torch_clone' type-id='ba54daa1' mangled-name='abi_amp_torch_clone' visibility='default' elf-symbol-id='abi_amp_torch_clone'/>
    <var-decl name='abi_amp_torch_contiguous' type-id='7e8bcbca' mangled-name='abi_amp_torch_contiguous' visibility='default' elf-symbol-id='abi_amp_torch_contiguous'/>
    <var-decl name='abi_amp_torch_get_layout' type-id='8fc53457' mangled-name='abi_amp_torch_get_layout' visibility='default' elf-symbol-id='abi_amp_torch_get_layout'/>
    <var-decl name='abi_amp_torch_reshape' type-id='ec23f7f4' mangled-name='abi_amp_torch_reshape' visibility='default' elf-symbol-id='abi_amp_torch_reshape'/>
    <var-decl name='abi_amp_torch_storage' type-id='b8522835' mangled-name='abi_amp_torch_storage' visibility='default' elf-symbol-id='abi_amp_torch_storage'/>
    <var-decl name='abi_amp_trace_abandon' type-id='e1ba1c95' mangled-name='abi_amp_trace_abandon' visibility='default' elf-symbol-id='abi_amp_trace_abandon'/>
    <var-decl name='abi_amp_trainer_check' type-id='c9874445' mangled-name='abi_amp_trainer_check' visibility='default' elf-symbol-id='abi_amp_trainer_check'/>
    <var-decl name='abi_amp_trainer_get_result' type-id='90f4f5e6' mangled-name='abi_amp_trainer_get_result' visibility='default' elf-symbol-id='abi_amp_trainer_get_result'/>
    <var-decl name='abi_amp_trainer_new' type-id='cf3c908b' mangled-name='abi_amp_trainer_new' visibility='default' elf-symbol-id='abi_amp_trainer_new'/>
    <var-decl name='abi_amp_trainer_options_init' type-id='6252b54f' mangled-name='abi_amp_trainer_options_init' visibility='default' elf-symbol-id='abi_amp_trainer_options_init'/>
    <var-decl name='abi_amp_trainer_plan' type-id='454b45ac' mangled-name='abi_amp_trainer_plan' visibility='default' elf-symbol-id='abi_amp_trainer_plan'/>
    <var-decl name='abi_amp_trainer_run' type-id='65703010' mangled-name='abi_amp_trainer_run' visibility='default' elf-symbol-id='abi_amp_trainer_run'/>
    <var-decl name='abi_amp_training_state_init' type-id='21997273' mangled-name='abi_amp_training_state_init' visibility='default' elf-symbol-id='abi_amp_training_state_init'/>
    <var-decl name='abi_amp_training_state_load' type-id='1cacebe3' mangled-name='abi_amp_training_state_load' visibility='default' elf-symbol-id='abi_amp_training_state_load'/>
    <var-decl name='abi_amp_training_state_save' type-id='938b230c' mangled-name='abi_amp_training_state_save' visibility='default' elf-symbol-id='abi_amp_training_state_save'/>
    <var-decl name='abi_amp_transpose' type-id='5ab63fb8' mangled-name='abi_amp_transpose' visibility='default' elf-symbol-id='abi_amp_transpose'/>
    <var-decl name='abi_amp_version' type-id='e5f872ed' mangled-name='abi_amp_version' visibility='default' elf-symbol-id='abi_amp_version'/>
    <var-decl name='abi_amp_view' type-id='ec23f7f4' mangled-name='abi_amp_view' visibility='default' elf-symbol-id='abi_amp_view'/>
    <var-decl name='abi_amp_warn' type-id='2363ae2b' mangled-name='abi_amp_warn' visibility='default' elf-symbol-id='abi_amp_warn'/>
    <var-decl name='abi_amp_weight_format_name' type-id='36b5e028' mangled-name='abi_amp_weight_format_name' visibility='default' elf-symbol-id='abi_amp_weight_format_name'/>
    <var-decl name='abi_amp_where' type-id='021a5a9a' mangled-name='abi_amp_where' visibility='default' elf-symbol-id='abi_amp_where'/>
    <var-decl name='abi_amp_zeros' type-id='2099ad35' mangled-name='abi_amp_zeros' visibility='default' elf-symbol-id='abi_amp_zeros'/>
    <var-decl name='abi_amp_switch' type-id='f5b9a410' mangled-name='abi_amp_switch' visibility='default' elf-symbol-id='abi_amp_switch'/>
    <var-decl name='abi_amp_autocast_options' type-id='420e55cf' mangled-name='abi_amp_autocast_options' visibility='default' elf-symbol-id='abi_amp_autocast_options'/>
    <var-decl name='abi_amp_policy_source' type-id='056a61b2' mangled-name='abi_amp_policy_source' visibility='default' elf-symbol-id='abi_amp_policy_source'/>
    <var-decl name='abi_amp_explanation' type-id='612f81d5' mangled-name='abi_amp_explanation' visibility='default' elf-symbol-id='abi_amp_explanation'/>
    <var-decl name='abi_amp_backward_options' type-id='8ea87cdc' mangled-name='abi_amp_backward_options' visibility='default' elf-symbol-id='abi_amp_backward_options'/>
    <var-decl name='abi_amp_buffer' type-id='076bdd22' mangled-name='abi_amp_buffer' visibility='default' elf-symbol-id='abi_amp_buffer'/>
    <var-decl name='abi_amp_strided' type-id='02606ce1' mangled-name='abi_amp_strided' visibility='default' elf-symbol-id='abi_amp_strided'/>
    <var-decl name='abi_amp_copy_launch' type-id='3f2f061b' mangled-name='abi_amp_copy_launch' visibility='default' elf-symbol-id='abi_amp_copy_launch'/>
    <var-decl name='abi_amp_opcode' type-id='4c34a8ca' mangled-name='abi_amp_opcode' visibility='default' elf-symbol-id='abi_amp_opcode'/>
    <var-decl name='abi_amp_instruction' type-id='fb05a87c' mangled-name='abi_amp_instruction' visibility='default' elf-symbol-id='abi_amp_instruction'/>
    <var-decl name='abi_amp_pointwise_launch' type-id='2283bd80' mangled-name='abi_amp_pointwise_launch' visibility='default' elf-symbol-id='abi_amp_pointwise_launch'/>
    <var-decl name='abi_amp_reducer' type-id='3216b7dc' mangled-name='abi_amp_reducer' visibility='default' elf-symbol-id='abi_amp_reducer'/>
    <var-decl name='abi_amp_reduce_launch' type-id='4f5a3d64' mangled-name='abi_amp_reduce_launch' visibility='default' elf-symbol-id='abi_amp_reduce_launch'/>
    <var-decl name='abi_amp_matmul_operand' type-id='780db8c2' mangled-name='abi_amp_matmul_operand' visibility='default' elf-symbol-id='abi_amp_matmul_operand'/>
    <var-decl name='abi_amp_matmul_launch' type-id='fdc8c152' mangled-name='abi_amp_matmul_launch' visibility='default' elf-symbol-id='abi_amp_matmul_launch'/>
    <var-decl name='abi_amp_rows_launch' type-id='f195ee83' mangled-name='abi_amp_rows_launch' visibility='default' elf-symbol-id='abi_amp_rows_launch'/>
    <var-decl name='abi_amp_random_launch' type-id='a4120141' mangled-name='abi_amp_random_launch' visibility='default' elf-symbol-id='abi_amp_random_launch'/>
    <var-decl name='abi_amp_unscale_launch' type-id='2a2b9819' mangled-name='abi_amp_unscale_launch' visibility='default' elf-symbol-id='abi_amp_unscale_launch'/>
    <var-decl name='abi_amp_adamw_launch' type-id='27c3dec2' mangled-name='abi_amp_adamw_launch' visibility='default' elf-symbol-id='abi_amp_adamw_launch'/>
    <var-decl name='abi_amp_float8_cast_launch' type-id='e77367d2' mangled-name='abi_amp_float8_cast_launch' visibility='default' elf-symbol-id='abi_amp_float8_cast_launch'/>
    <var-decl name='abi_amp_quantize_launch' type-id='bab348c1' mangled-name='abi_amp_quantize_launch' visibility='default' elf-symbol-id='abi_amp_quantize_launch'/>
    <var-decl name='abi_amp_cross_entropy_launch' type-id='83f994c0' mangled-name='abi_amp_cross_entropy_launch' visibility='default' elf-symbol-id='abi_amp_cross_entropy_launch'/>
    <var-decl name='abi_amp_softmax_launch' type-id='038d8de4' mangled-name='abi_amp_softmax_launch' visibility='default' elf-symbol-id='abi_amp_softmax_launch'/>
    <var-decl name='abi_amp_layer_norm_launch' type-id='451a05b2' mangled-name='abi_amp_layer_norm_launch' visibility='default' elf-symbol-id='abi_amp_layer_norm_launch'/>
    <var-decl name='abi_amp_attention_launch' type-id='648b5a1c' mangled-name='abi_amp_attention_launch' visibility='default' elf-symbol-id='abi_amp_attention_launch'/>
    <var-decl name='abi_amp_window_axis' type-id='53a4c1dc' mangled-name='abi_amp_window_axis' visibility='default' elf-symbol-id='abi_amp_window_axis'/>
    <var-decl name='abi_amp_window' type-id='3f95399c' mangled-name='abi_amp_window' visibility='default' elf-symbol-id='abi_amp_window'/>
    <var-decl name='abi_amp_conv2d_launch' type-id='db652c52' mangled-name='abi_amp_conv2d_launch' visibility='default' elf-symbol-id='abi_amp_conv2d_launch'/>
    <var-decl name='abi_amp_pool2d_launch' type-id='7adca02a' mangled-name='abi_amp_pool2d_launch' visibility='default' elf-symbol-id='abi_amp_pool2d_launch'/>
    <var-decl name='abi_amp_channel_launch' type-id='aa2e6b89' mangled-name='abi_amp_channel_launch' visibility='default' elf-symbol-id='abi_amp_channel_launch'/>
    <var-decl name='abi_amp_backend_flag' type-id='36e8c73d' mangled-name='abi_amp_backend_flag' visibility='default' elf-symbol-id='abi_amp_backend_flag'/>
    <var-decl name='abi_amp_backend_device' type-id='151a9231' mangled-name='abi_amp_backend_device' visibility='default' elf-symbol-id='abi_amp_backend_device'/>
    <var-decl name='abi_amp_backend' type-id='41d4ea74' mangled-name='abi_amp_backend' visibility='default' elf-symbol-id='abi_amp_backend'/>
    <var-decl name='abi_amp_backend_module' type-id='e9c77717' mangled-name='abi_amp_backend_module' visibility='default' elf-symbol-id='abi_amp_backend_module'/>
    <var-decl name='abi_amp_chat_options' type-id='8618dec1' mangled-name='abi_amp_chat_options' visibility='default' elf-symbol-id='abi_amp_chat_options'/>
    <var-decl name='abi_amp_conv2d_options' type-id='d3715967' mangled-name='abi_amp_conv2d_options' visibility='default' elf-symbol-id='abi_amp_conv2d_options'/>
    <var-decl name='abi_amp_pool2d_options' type-id='4d87649f' mangled-name='abi_amp_pool2d_options' visibility='default' elf-symbol-id='abi_amp_pool2d_options'/>
    <var-decl name='abi_amp_batch_norm_options' type-id='e8fa9252' mangled-name='abi_amp_batch_norm_options' visibility='default' elf-symbol-id='abi_amp_batch_norm_options'/>
    <var-decl name='abi_amp_status' type-id='8d38c562' mangled-name='abi_amp_status' visibility='default' elf-symbol-id='abi_amp_status'/>
    <var-decl name='abi_amp_warning' type-id='d05124fc' mangled-name='abi_amp_warning' visibility='default' elf-symbol-id='abi_amp_warning'/>
    <var-decl name='abi_amp_dataset_options' type-id='f387354b' mangled-name='abi_amp_dataset_options' visibility='default' elf-symbol-id='abi_amp_dataset_options'/>
    <var-decl name='abi_amp_split_kind' type-id='8c5ed7d5' mangled-name='abi_amp_split_kind' visibility='default' elf-symbol-id='abi_amp_split_kind'/>
    <var-decl name='abi_amp_data_kind' type-id='3ffdf9a5' mangled-name='abi_amp_data_kind' visibility='default' elf-symbol-id='abi_amp_data_kind'/>
    <var-decl name='abi_amp_dataset_info' type-id='8aab53fb' mangled-name='abi_amp_dataset_info' visibility='default' elf-symbol-id='abi_amp_dataset_info'/>
    <var-decl name='abi_amp_batch_options' type-id='b91b3977' mangled-name='abi_amp_batch_options' visibility='default' elf-symbol-id='abi_amp_batch_options'/>
    <var-decl name='abi_amp_device_type_info' type-id='28d2cd20' mangled-name='abi_amp_device_type_info' visibility='default' elf-symbol-id='abi_amp_device_type_info'/>
    <var-decl name='abi_amp_memory_stats' type-id='020fde95' mangled-name='abi_amp_memory_stats' visibility='default' elf-symbol-id='abi_amp_memory_stats'/>
    <var-decl name='abi_amp_comm_info' type-id='448e33fb' mangled-name='abi_amp_comm_info' visibility='default' elf-symbol-id='abi_amp_comm_info'/>
    <var-decl name='abi_amp_comm_op' type-id='6dd5a3a6' mangled-name='abi_amp_comm_op' visibility='default' elf-symbol-id='abi_amp_comm_op'/>
    <var-decl name='abi_amp_replica_options' type-id='19080d6b' mangled-name='abi_amp_replica_options' visibility='default' elf-symbol-id='abi_amp_replica_options'/>
    <var-decl name='abi_amp_dtype' type-id='c8b66548' mangled-name='abi_amp_dtype' visibility='default' elf-symbol-id='abi_amp_dtype'/>
    <var-decl name='abi_amp_dtype_limits' type-id='c678bebb' mangled-name='abi_amp_dtype_limits' visibility='default' elf-symbol-id='abi_amp_dtype_limits'/>
    <var-decl name='abi_amp_export_options' type-id='c3685b05' mangled-name='abi_amp_export_options' visibility='default' elf-symbol-id='abi_amp_export_options'/>
    <var-decl name='abi_amp_float8_scaling' type-id='cb65c2d8' mangled-name='abi_amp_float8_scaling' visibility='default' elf-symbol-id='abi_amp_float8_scaling'/>
    <var-decl name='abi_amp_float8_operand' type-id='382167bc' mangled-name='abi_amp_float8_operand' visibility='default' elf-symbol-id='abi_amp_float8_operand'/>
    <var-decl name='abi_amp_float8_config' type-id='99dede37' mangled-name='abi_amp_float8_config' visibility='default' elf-symbol-id='abi_amp_float8_config'/>
    <var-decl name='abi_amp_float8_quantize_options' type-id='e9cad787' mangled-name='abi_amp_float8_quantize_options' visibility='default' elf-symbol-id='abi_amp_float8_quantize_options'/>
    <var-decl name='abi_amp_function' type-id='acdd6aa4' mangled-name='abi_amp_function' visibility='default' elf-symbol-id='abi_amp_function'/>
    <var-decl name='abi_amp_generate_options' type-id='01ab780e' mangled-name='abi_amp_generate_options' visibility='default' elf-symbol-id='abi_amp_generate_options'/>
    <var-decl name='abi_amp_generation' type-id='f8137592' mangled-name='abi_amp_generation' visibility='default' elf-symbol-id='abi_amp_generation'/>
    <var-decl name='abi_amp_graph_options' type-id='6b121a33' mangled-name='abi_amp_graph_options' visibility='default' elf-symbol-id='abi_amp_graph_options'/>
    <var-decl name='abi_amp_trace_info' type-id='db197f92' mangled-name='abi_amp_trace_info' visibility='default' elf-symbol-id='abi_amp_trace_info'/>
    <var-decl name='abi_amp_graph_format' type-id='002df2d6' mangled-name='abi_amp_graph_format' visibility='default' elf-symbol-id='abi_amp_graph_format'/>
    <var-decl name='abi_amp_hub_part' type-id='1a76f99b' mangled-name='abi_amp_hub_part' visibility='default' elf-symbol-id='abi_amp_hub_part'/>
    <var-decl name='abi_amp_hub_options' type-id='03f42022' mangled-name='abi_amp_hub_options' visibility='default' elf-symbol-id='abi_amp_hub_options'/>
    <var-decl name='abi_amp_handle' type-id='18e1c412' mangled-name='abi_amp_handle' visibility='default' elf-symbol-id='abi_amp_handle'/>
    <var-decl name='abi_amp_host_info' type-id='8e39c571' mangled-name='abi_amp_host_info' visibility='default' elf-symbol-id='abi_amp_host_info'/>
    <var-decl name='abi_amp_task' type-id='17c3c7ef' mangled-name='abi_amp_task' visibility='default' elf-symbol-id='abi_amp_task'/>
    <var-decl name='abi_amp_config_info' type-id='36e6cb91' mangled-name='abi_amp_config_info' visibility='default' elf-symbol-id='abi_amp_config_info'/>
    <var-decl name='abi_amp_model_options' type-id='f0ad1d8c' mangled-name='abi_amp_model_options' visibility='default' elf-symbol-id='abi_amp_model_options'/>
    <var-decl name='abi_amp_model_info' type-id='e938adf2' mangled-name='abi_amp_model_info' visibility='default' elf-symbol-id='abi_amp_model_info'/>
    <var-decl name='abi_amp_lora_options' type-id='5b0001cb' mangled-name='abi_amp_lora_options' visibility='default' elf-symbol-id='abi_amp_lora_options'/>
    <var-decl name='abi_amp_outline' type-id='96656ed2' mangled-name='abi_amp_outline' visibility='default' elf-symbol-id='abi_amp_outline'/>
    <var-decl name='abi_amp_monitor_options' type-id='7aeebc99' mangled-name='abi_amp_monitor_options' visibility='default' elf-symbol-id='abi_amp_monitor_options'/>
    <var-decl name='abi_amp_metric' type-id='55735d14' mangled-name='abi_amp_metric' visibility='default' elf-symbol-id='abi_amp_metric'/>
    <var-decl name='abi_amp_finding_kind' type-id='d346e89c' mangled-name='abi_amp_finding_kind' visibility='default' elf-symbol-id='abi_amp_finding_kind'/>
    <var-decl name='abi_amp_finding' type-id='fca425f3' mangled-name='abi_amp_finding' visibility='default' elf-symbol-id='abi_amp_finding'/>
    <var-decl name='abi_amp_audit_options' type-id='66154f46' mangled-name='abi_amp_audit_options' visibility='default' elf-symbol-id='abi_amp_audit_options'/>
    <var-decl name='abi_amp_audit_result' type-id='d893545f' mangled-name='abi_amp_audit_result' visibility='default' elf-symbol-id='abi_amp_audit_result'/>
    <var-decl name='abi_amp_module_def' type-id='21aa8308' mangled-name='abi_amp_module_def' visibility='default' elf-symbol-id='abi_amp_module_def'/>
    <var-decl name='abi_amp_loss_options' type-id='8cd991fe' mangled-name='abi_amp_loss_options' visibility='default' elf-symbol-id='abi_amp_loss_options'/>
    <var-decl name='abi_amp_linear_cross_entropy_options' type-id='95f5c807' mangled-name='abi_amp_linear_cross_entropy_options' visibility='default' elf-symbol-id='abi_amp_linear_cross_entropy_options'/>
    <var-decl name='abi_amp_algorithm' type-id='7bad227f' mangled-name='abi_amp_algorithm' visibility='default' elf-symbol-id='abi_amp_algorithm'/>
    <var-decl name='abi_amp_optimizer_options' type-id='898b4992' mangled-name='abi_amp_optimizer_options' visibility='default' elf-symbol-id='abi_amp_optimizer_options'/>
    <var-decl name='abi_amp_schedule' type-id='6742cd67' mangled-name='abi_amp_schedule' visibility='default' elf-symbol-id='abi_amp_schedule'/>
    <var-decl name='abi_amp_clip_options' type-id='7fd3c2e9' mangled-name='abi_amp_clip_options' visibility='default' elf-symbol-id='abi_amp_clip_options'/>
    <var-decl name='abi_amp_precision_info' type-id='d7d3ed6f' mangled-name='abi_amp_precision_info' visibility='default' elf-symbol-id='abi_amp_precision_info'/>
    <var-decl name='abi_amp_scale_mode' type-id='4dd79cd8' mangled-name='abi_amp_scale_mode' visibility='default' elf-symbol-id='abi_amp_scale_mode'/>
    <var-decl name='abi_amp_quantize_options' type-id='a093d486' mangled-name='abi_amp_quantize_options' visibility='default' elf-symbol-id='abi_amp_quantize_options'/>
    <var-decl name='abi_amp_quantized' type-id='d23b78c3' mangled-name='abi_amp_quantized' visibility='default' elf-symbol-id='abi_amp_quantized'/>
    <var-decl name='abi_amp_array' type-id='92f52b3b' mangled-name='abi_amp_array' visibility='default' elf-symbol-id='abi_amp_array'/>
    <var-decl name='abi_amp_scaler_options' type-id='3d074ae7' mangled-name='abi_amp_scaler_options' visibility='default' elf-symbol-id='abi_amp_scaler_options'/>
    <var-decl name='abi_amp_scaler_state' type-id='019a98ba' mangled-name='abi_amp_scaler_state' visibility='default' elf-symbol-id='abi_amp_scaler_state'/>
    <var-decl name='abi_amp_policy' type-id='0a1e529a' mangled-name='abi_amp_policy' visibility='default' elf-symbol-id='abi_amp_policy'/>
    <var-decl name='abi_amp_causal_variant' type-id='b087db1d' mangled-name='abi_amp_causal_variant' visibility='default' elf-symbol-id='abi_amp_causal_variant'/>
    <var-decl name='abi_amp_heads' type-id='bba55575' mangled-name='abi_amp_heads' visibility='default' elf-symbol-id='abi_amp_heads'/>
    <var-decl name='abi_amp_raw_attention_options' type-id='50032f36' mangled-name='abi_amp_raw_attention_options' visibility='default' elf-symbol-id='abi_amp_raw_attention_options'/>
    <var-decl name='abi_amp_images' type-id='65533432' mangled-name='abi_amp_images' visibility='default' elf-symbol-id='abi_amp_images'/>
    <var-decl name='abi_amp_raw_conv2d_options' type-id='3936dd2e' mangled-name='abi_amp_raw_conv2d_options' visibility='default' elf-symbol-id='abi_amp_raw_conv2d_options'/>
    <var-decl name='abi_amp_raw_norm_options' type-id='31a79678' mangled-name='abi_amp_raw_norm_options' visibility='default' elf-symbol-id='abi_amp_raw_norm_options'/>
    <var-decl name='abi_amp_activation' type-id='06c99d38' mangled-name='abi_amp_activation' visibility='default' elf-symbol-id='abi_amp_activation'/>
    <var-decl name='abi_amp_reduction' type-id='bebfd09f' mangled-name='abi_amp_reduction' visibility='default' elf-symbol-id='abi_amp_reduction'/>
    <var-decl name='abi_amp_raw_linear_cross_entropy_options' type-id='61950762' mangled-name='abi_amp_raw_linear_cross_entropy_options' visibility='default' elf-symbol-id='abi_amp_raw_linear_cross_entropy_options'/>
    <var-decl name='abi_amp_linear_grads' type-id='4b8ff0d5' mangled-name='abi_amp_linear_grads' visibility='default' elf-symbol-id='abi_amp_linear_grads'/>
    <var-decl name='abi_amp_matmul_mode' type-id='d6e73172' mangled-name='abi_amp_matmul_mode' visibility='default' elf-symbol-id='abi_amp_matmul_mode'/>
    <var-decl name='abi_amp_matmul_role' type-id='acee1337' mangled-name='abi_amp_matmul_role' visibility='default' elf-symbol-id='abi_amp_matmul_role'/>
    <var-decl name='abi_amp_matrix' type-id='a71bab6f' mangled-name='abi_amp_matrix' visibility='default' elf-symbol-id='abi_amp_matrix'/>
    <var-decl name='abi_amp_raw_matmul_options' type-id='64f381de' mangled-name='abi_amp_raw_matmul_options' visibility='default' elf-symbol-id='abi_amp_raw_matmul_options'/>
    <var-decl name='abi_amp_matmul_stats' type-id='c074441c' mangled-name='abi_amp_matmul_stats' visibility='default' elf-symbol-id='abi_amp_matmul_stats'/>
    <var-decl name='abi_amp_matmul_engine_stats' type-id='48a1bbd5' mangled-name='abi_amp_matmul_engine_stats' visibility='default' elf-symbol-id='abi_amp_matmul_engine_stats'/>
    <var-decl name='abi_amp_raw_adamw_group' type-id='2eb7aa17' mangled-name='abi_amp_raw_adamw_group' visibility='default' elf-symbol-id='abi_amp_raw_adamw_group'/>
    <var-decl name='abi_amp_raw_adamw_parameter' type-id='e168e503' mangled-name='abi_amp_raw_adamw_parameter' visibility='default' elf-symbol-id='abi_amp_raw_adamw_parameter'/>
    <var-decl name='abi_amp_raw_adamw_options' type-id='72a84300' mangled-name='abi_amp_raw_adamw_options' visibility='default' elf-symbol-id='abi_amp_raw_adamw_options'/>
    <var-decl name='abi_amp_stored_tensor_info' type-id='8b1d1f0a' mangled-name='abi_amp_stored_tensor_info' visibility='default' elf-symbol-id='abi_amp_stored_tensor_info'/>
    <var-decl name='abi_amp_tokenizer_info' type-id='4b831cba' mangled-name='abi_amp_tokenizer_info' visibility='default' elf-symbol-id='abi_amp_tokenizer_info'/>
    <var-decl name='abi_amp_encode_options' type-id='7a49712d' mangled-name='abi_amp_encode_options' visibility='default' elf-symbol-id='abi_amp_encode_options'/>
    <var-decl name='abi_amp_torch_layout' type-id='e70ca8a3' mangled-name='abi_amp_torch_layout' visibility='default' elf-symbol-id='abi_amp_torch_layout'/>
    <var-decl name='abi_amp_event_kind' type-id='61c43259' mangled-name='abi_amp_event_kind' visibility='default' elf-symbol-id='abi_amp_event_kind'/>
    <var-decl name='abi_amp_event' type-id='f4df48ec' mangled-name='abi_amp_event' visibility='default' elf-symbol-id='abi_amp_event'/>
    <var-decl name='abi_amp_trainer_options' type-id='e59d0e44' mangled-name='abi_amp_trainer_options' visibility='default' elf-symbol-id='abi_amp_trainer_options'/>
    <var-decl name='abi_amp_plan_options' type-id='98042c62' mangled-name='abi_amp_plan_options' visibility='default' elf-symbol-id='abi_amp_plan_options'/>
    <var-decl name='abi_amp_plan' type-id='47bccf09' mangled-name='abi_amp_plan' visibility='default' elf-symbol-id='abi_amp_plan'/>
    <var-decl name='abi_amp_trainer_result' type-id='880e1851' mangled-name='abi_amp_trainer_result' visibility='default' elf-symbol-id='abi_amp_trainer_result'/>
    <var-decl name='abi_amp_evaluation' type-id='79e2332e' mangled-name='abi_amp_evaluation' visibility='default' elf-symbol-id='abi_amp_evaluation'/>
    <var-decl name='abi_amp_training_state' type-id='bcbf69a4' mangled-name='abi_amp_training_state' visibility='default' elf-symbol-id='abi_amp_training_state'/>
    <var-decl name='abi_amp_attention_options' type-id='296b47d5' mangled-name='abi_amp_attention_options' visibility='default' elf-symbol-id='abi_amp_attention_options'/>
    <function-type size-in-bits='64' id='cb8ec5c4'>
      <parameter type-id='4266ab73'/>
      <return type-id='3cfca5d7'/>
    </function-type>
    <function-type size-in-bits='64' id='53eb327d'>
      <parameter type-id='4266ab73'/>
      <return type-id='2e154b9e'/>
    </function-type>
    <function-type size-in-bits='64' id='72aff126'>
      <parameter type-id='2467a01f'/>
      <parameter type-id='e469cde8'/>
      <parameter type-id='db346cc1'/>
      <parameter type-id='a0eb0f08'/>
      <return type-id='7446dd95'/>
    </function-type>
    <function-type size-in-bits='64' id='68193a51'>
      <parameter type-id='f7ac2f0c'/>
      <parameter type-id='67504706'/>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='b150db3f'/>
      <return type-id='7446dd95'/>
    </function-type>
    <function-type size-in-bits='64' id='cdcff6f2'>
      <parameter type-id='80f4b756'/>
      <return type-id='1f2af862'/>
    </function-type>
    <function-type size-in-bits='64' id='5aac593d'>
      <parameter type-id='bfe381d7'/>
      <parameter type-id='80f4b756'/>
      <return type-id='334c1b9f'/>
    </function-type>
    <function-type size-in-bits='64' id='41e5a797'>
      <return type-id='9bad6de8'/>
    </function-type>
    <function-type size-in-bits='64' id='ab399b9c'>
      <parameter type-id='3ff5601b'/>
      <return type-id='9bad6de8'/>
    </function-type>
    <function-type size-in-bits='64' id='e8701abc'>
      <parameter type-id='d61c16d2'/>
      <return type-id='10c9e842'/>
    </function-type>
    <function-type size-in-bits='64' id='971d65e2'>
      <parameter type-id='80f4b756'/>
      <return type-id='10c9e842'/>
    </function-type>
    <function-type size-in-bits='64' id='7b94ac3c'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='74ac46df'/>
      <return type-id='10c9e842'/>
    </function-type>
    <function-type size-in-bits='64' id='e4b38f93'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='bfe381d7'/>
      <parameter type-id='64e16af6'/>
      <return type-id='e469cde8'/>
    </function-type>
    <function-type size-in-bits='64' id='9fddde59'>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <return type-id='e469cde8'/>
    </function-type>
    <function-type size-in-bits='64' id='444e1e31'>
      <parameter type-id='bfe381d7'/>
      <parameter type-id='c894953d'/>
      <return type-id='14fe21c8'/>
    </function-type>
    <function-type size-in-bits='64' id='62d5eed7'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='9da381c4'/>
      <return type-id='b674abba'/>
    </function-type>
    <function-type size-in-bits='64' id='796e13ae'>
      <return type-id='dd2d013f'/>
    </function-type>
    <function-type size-in-bits='64' id='f0e5abcc'>
      <parameter type-id='9c313c2d'/>
      <return type-id='dd2d013f'/>
    </function-type>
    <function-type size-in-bits='64' id='e2a7bad2'>
      <parameter type-id='4687437f'/>
      <parameter type-id='fec80286'/>
      <return type-id='78c8f8c0'/>
    </function-type>
    <function-type size-in-bits='64' id='3990376b'>
      <return type-id='898dcd0c'/>
    </function-type>
    <function-type size-in-bits='64' id='52bfd33d'>
      <parameter type-id='e469cde8'/>
      <parameter type-id='9da381c4'/>
      <return type-id='898dcd0c'/>
    </function-type>
    <function-type size-in-bits='64' id='d4b3cb38'>
      <parameter type-id='e469cde8'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='a1c2bb7a'/>
      <return type-id='898dcd0c'/>
    </function-type>
    <function-type size-in-bits='64' id='9827ecde'>
      <parameter type-id='78c8f8c0'/>
      <parameter type-id='67504706'/>
      <parameter type-id='3ff5601b'/>
      <return type-id='898dcd0c'/>
    </function-type>
    <function-type size-in-bits='64' id='12b3c5e3'>
      <parameter type-id='4266ab73'/>
      <parameter type-id='119bbbe7'/>
      <parameter type-id='4a7dfa0b'/>
      <return type-id='898dcd0c'/>
    </function-type>
    <function-type size-in-bits='64' id='93f29d20'>
      <parameter type-id='981669f2'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='10f2c56a'/>
      <return type-id='898dcd0c'/>
    </function-type>
    <function-type size-in-bits='64' id='d74bf057'>
      <parameter type-id='4687437f'/>
      <parameter type-id='67504706'/>
      <parameter type-id='3ff5601b'/>
      <return type-id='898dcd0c'/>
    </function-type>
    <function-type size-in-bits='64' id='f54029c6'>
      <parameter type-id='d61c16d2'/>
      <return type-id='898dcd0c'/>
    </function-type>
    <function-type size-in-bits='64' id='f759c983'>
      <parameter type-id='f0e4b363'/>
      <return type-id='898dcd0c'/>
    </function-type>
    <function-type size-in-bits='64' id='dd2c5dfc'>
      <parameter type-id='a0b4be84'/>
      <return type-id='898dcd0c'/>
    </function-type>
    <function-type size-in-bits='64' id='3da1c1b9'>
      <parameter type-id='714e00d2'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='52d1323e'/>
      <return type-id='898dcd0c'/>
    </function-type>
    <function-type size-in-bits='64' id='488231dd'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='80f4b756'/>
      <return type-id='898dcd0c'/>
    </function-type>
    <function-type size-in-bits='64' id='b33000c7'>
      <parameter type-id='10c9e842'/>
      <parameter type-id='3b4c7441'/>
      <return type-id='2467a01f'/>
    </function-type>
    <function-type size-in-bits='64' id='481d6e33'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='3b4c7441'/>
      <return type-id='2467a01f'/>
    </function-type>
    <function-type size-in-bits='64' id='69ade36b'>
      <return type-id='f7ac2f0c'/>
    </function-type>
    <function-type size-in-bits='64' id='960f7872'>
      <parameter type-id='5641f627'/>
      <parameter type-id='9da381c4'/>
      <return type-id='f7ac2f0c'/>
    </function-type>
    <function-type size-in-bits='64' id='6220d5c6'>
      <parameter type-id='d61c16d2'/>
      <return type-id='f7ac2f0c'/>
    </function-type>
    <function-type size-in-bits='64' id='3d883234'>
      <parameter type-id='f0e4b363'/>
      <parameter type-id='80f4b756'/>
      <return type-id='f7ac2f0c'/>
    </function-type>
    <function-type size-in-bits='64' id='db018107'>
      <parameter type-id='5725c8fb'/>
      <return type-id='f7ac2f0c'/>
    </function-type>
    <function-type size-in-bits='64' id='7aaa2580'>
      <parameter type-id='505bed1a'/>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='a0eb0f08'/>
      <return type-id='f7ac2f0c'/>
    </function-type>
    <function-type size-in-bits='64' id='1fb344f4'>
      <parameter type-id='505bed1a'/>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='a0eb0f08'/>
      <parameter type-id='c894953d'/>
      <return type-id='f7ac2f0c'/>
    </function-type>
    <function-type size-in-bits='64' id='d98b8c4c'>
      <parameter type-id='a0eb0f08'/>
      <return type-id='f7ac2f0c'/>
    </function-type>
    <function-type size-in-bits='64' id='50321288'>
      <parameter type-id='9da381c4'/>
      <return type-id='f7ac2f0c'/>
    </function-type>
    <function-type size-in-bits='64' id='d0f49c40'>
      <parameter type-id='9da381c4'/>
      <parameter type-id='e8ab5ae9'/>
      <return type-id='f7ac2f0c'/>
    </function-type>
    <function-type size-in-bits='64' id='82c0d555'>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <return type-id='f7ac2f0c'/>
    </function-type>
    <function-type size-in-bits='64' id='fe3e3fe5'>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='c894953d'/>
      <return type-id='f7ac2f0c'/>
    </function-type>
    <function-type size-in-bits='64' id='71dc4a18'>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='283fe2e0'/>
      <return type-id='f7ac2f0c'/>
    </function-type>
    <function-type size-in-bits='64' id='9871541e'>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='c894953d'/>
      <parameter type-id='98666364'/>
      <return type-id='f7ac2f0c'/>
    </function-type>
    <function-type size-in-bits='64' id='1869a2d3'>
      <parameter type-id='f7ac2f0c'/>
      <parameter type-id='eb03f43c'/>
      <return type-id='e312d83a'/>
    </function-type>
    <function-type size-in-bits='64' id='6b4fbc8c'>
      <parameter type-id='119bbbe7'/>
      <parameter type-id='9fadd18f'/>
      <return type-id='4c3d37b9'/>
    </function-type>
    <function-type size-in-bits='64' id='e7084a8d'>
      <parameter type-id='119bbbe7'/>
      <parameter type-id='a0eb0f08'/>
      <return type-id='4c3d37b9'/>
    </function-type>
    <function-type size-in-bits='64' id='4f8dfbb7'>
      <parameter type-id='0ce56a22'/>
      <parameter type-id='ef512231'/>
      <return type-id='8380cdb8'/>
    </function-type>
    <function-type size-in-bits='64' id='7fc17c81'>
      <parameter type-id='80f4b756'/>
      <return type-id='badd54bd'/>
    </function-type>
    <function-type size-in-bits='64' id='0fe1fb63'>
      <parameter type-id='9ebbb214'/>
      <return type-id='06471a95'/>
    </function-type>
    <function-type size-in-bits='64' id='c28c4cc8'>
      <parameter type-id='80f4b756'/>
      <return type-id='443297cc'/>
    </function-type>
    <function-type size-in-bits='64' id='f193b405'>
      <parameter type-id='9bad6de8'/>
      <parameter type-id='119bbbe7'/>
      <parameter type-id='1b009366'/>
      <return type-id='e28dd5c8'/>
    </function-type>
    <function-type size-in-bits='64' id='2f51d32f'>
      <parameter type-id='80f4b756'/>
      <return type-id='5dd1302f'/>
    </function-type>
    <function-type size-in-bits='64' id='5553b7cb'>
      <parameter type-id='80f4b756'/>
      <return type-id='e01930c3'/>
    </function-type>
    <function-type size-in-bits='64' id='55fb2a67'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='9ebbb214'/>
      <return type-id='fc3e158c'/>
    </function-type>
    <function-type size-in-bits='64' id='5466c660'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='c894953d'/>
      <return type-id='56fca4c0'/>
    </function-type>
    <function-type size-in-bits='64' id='2c61bae2'>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='e2ba47e4'>
      <parameter type-id='3cfca5d7'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='131716af'>
      <parameter type-id='2e154b9e'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='8a9e027e'>
      <parameter type-id='2467a01f'/>
      <parameter type-id='119bbbe7'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='bdcfe7dd'>
      <parameter type-id='f7ac2f0c'/>
      <parameter type-id='4266ab73'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='d23268dd'>
      <parameter type-id='f7ac2f0c'/>
      <parameter type-id='4266ab73'/>
      <parameter type-id='4266ab73'/>
      <parameter type-id='4266ab73'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='170eff8c'>
      <parameter type-id='f7ac2f0c'/>
      <parameter type-id='4266ab73'/>
      <parameter type-id='4266ab73'/>
      <parameter type-id='4266ab73'/>
      <parameter type-id='4266ab73'/>
      <parameter type-id='9e499204'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='90940321'>
      <parameter type-id='f7ac2f0c'/>
      <parameter type-id='4266ab73'/>
      <parameter type-id='119bbbe7'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='7ab932b5'>
      <parameter type-id='f7ac2f0c'/>
      <parameter type-id='4266ab73'/>
      <parameter type-id='119bbbe7'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='808f7b7e'>
      <parameter type-id='f7ac2f0c'/>
      <parameter type-id='4266ab73'/>
      <parameter type-id='66a2c5fa'/>
      <parameter type-id='4266ab73'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='30ca7719'>
      <parameter type-id='f7ac2f0c'/>
      <parameter type-id='4266ab73'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='d3509f75'>
      <parameter type-id='fc3e158c'/>
      <parameter type-id='4266ab73'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='7b8bb23d'>
      <parameter type-id='67504706'/>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='9da381c4'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='8b0179d0'>
      <parameter type-id='4266ab73'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='5253cff6'>
      <parameter type-id='4266ab73'/>
      <parameter type-id='67504706'/>
      <parameter type-id='3ff5601b'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='7951ac46'>
      <parameter type-id='4266ab73'/>
      <parameter type-id='4266ab73'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='f9299870'>
      <parameter type-id='4266ab73'/>
      <parameter type-id='4266ab73'/>
      <parameter type-id='4266ab73'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='c8be2d84'>
      <parameter type-id='4266ab73'/>
      <parameter type-id='4266ab73'/>
      <parameter type-id='4266ab73'/>
      <parameter type-id='4266ab73'/>
      <parameter type-id='4266ab73'/>
      <parameter type-id='c894953d'/>
      <parameter type-id='e8ab5ae9'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='5758e3dd'>
      <parameter type-id='4266ab73'/>
      <parameter type-id='4266ab73'/>
      <parameter type-id='4266ab73'/>
      <parameter type-id='4266ab73'/>
      <parameter type-id='9e499204'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='499d2b0e'>
      <parameter type-id='4266ab73'/>
      <parameter type-id='4266ab73'/>
      <parameter type-id='4266ab73'/>
      <parameter type-id='4266ab73'/>
      <parameter type-id='9e499204'/>
      <parameter type-id='80f4b756'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='963531f6'>
      <parameter type-id='4266ab73'/>
      <parameter type-id='4266ab73'/>
      <parameter type-id='4266ab73'/>
      <parameter type-id='4266ab73'/>
      <parameter type-id='6f34d7c5'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='d4dbfeba'>
      <parameter type-id='4266ab73'/>
      <parameter type-id='4266ab73'/>
      <parameter type-id='4266ab73'/>
      <parameter type-id='4266ab73'/>
      <parameter type-id='e7538469'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='69871ae3'>
      <parameter type-id='4266ab73'/>
      <parameter type-id='4266ab73'/>
      <parameter type-id='4266ab73'/>
      <parameter type-id='fd960900'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='6c11499f'>
      <parameter type-id='4266ab73'/>
      <parameter type-id='4266ab73'/>
      <parameter type-id='4266ab73'/>
      <parameter type-id='98666364'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='4f95c1e9'>
      <parameter type-id='4266ab73'/>
      <parameter type-id='4266ab73'/>
      <parameter type-id='4266ab73'/>
      <parameter type-id='d37367c2'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='45d875ec'>
      <parameter type-id='4266ab73'/>
      <parameter type-id='4266ab73'/>
      <parameter type-id='4266ab73'/>
      <parameter type-id='6f34d7c5'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='d1f607d5'>
      <parameter type-id='4266ab73'/>
      <parameter type-id='4266ab73'/>
      <parameter type-id='4266ab73'/>
      <parameter type-id='80f4b756'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='956d0696'>
      <parameter type-id='4266ab73'/>
      <parameter type-id='4266ab73'/>
      <parameter type-id='6f34d7c5'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='0d5b72c1'>
      <parameter type-id='4266ab73'/>
      <parameter type-id='4266ab73'/>
      <parameter type-id='a0eb0f08'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='14e88afb'>
      <parameter type-id='4266ab73'/>
      <parameter type-id='4266ab73'/>
      <parameter type-id='9da381c4'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='8ef2b82f'>
      <parameter type-id='4266ab73'/>
      <parameter type-id='d66a1006'/>
      <parameter type-id='e09fbd1b'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='03cced01'>
      <parameter type-id='4266ab73'/>
      <parameter type-id='66a2c5fa'/>
      <parameter type-id='4266ab73'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='20324cb5'>
      <parameter type-id='4266ab73'/>
      <parameter type-id='80f4b756'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='82c3c702'>
      <parameter type-id='4266ab73'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='3ff5601b'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='a7e26bbd'>
      <parameter type-id='4266ab73'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='4266ab73'/>
      <parameter type-id='4266ab73'/>
      <parameter type-id='a0eb0f08'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='2ce19b47'>
      <parameter type-id='4266ab73'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='4266ab73'/>
      <parameter type-id='a0eb0f08'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='fea8ca12'>
      <parameter type-id='4266ab73'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='c894953d'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='db894316'>
      <parameter type-id='4266ab73'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='c894953d'/>
      <parameter type-id='e7538469'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='ad7eb8c1'>
      <parameter type-id='4266ab73'/>
      <parameter type-id='a0eb0f08'/>
      <parameter type-id='dd2d013f'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='a64c6264'>
      <parameter type-id='4266ab73'/>
      <parameter type-id='e7538469'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='5a7a1ce6'>
      <parameter type-id='4266ab73'/>
      <parameter type-id='e7538469'/>
      <parameter type-id='dd2d013f'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='c0130588'>
      <parameter type-id='4266ab73'/>
      <parameter type-id='e7538469'/>
      <parameter type-id='c894953d'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='0c7f62fd'>
      <parameter type-id='4266ab73'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='4266ab73'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='17f9cc6d'>
      <parameter type-id='4266ab73'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='c894953d'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='6ccb52df'>
      <parameter type-id='4266ab73'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='c894953d'/>
      <parameter type-id='dd2d013f'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='0687a5c7'>
      <parameter type-id='4266ab73'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='c894953d'/>
      <parameter type-id='e09fbd1b'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='7b73fe05'>
      <parameter type-id='4266ab73'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='e7538469'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='54fa39be'>
      <parameter type-id='4266ab73'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='c1f980d8'>
      <parameter type-id='4266ab73'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='c894953d'/>
      <parameter type-id='e09fbd1b'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='f54fa8a5'>
      <parameter type-id='4266ab73'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='283fe2e0'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='096d7a53'>
      <parameter type-id='4266ab73'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='4f90199c'>
      <parameter type-id='4266ab73'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='491f509a'>
      <parameter type-id='89670d94'/>
      <parameter type-id='3ff5601b'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='30f85475'>
      <parameter type-id='119bbbe7'/>
      <parameter type-id='80f4b756'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='3efe1d6b'>
      <parameter type-id='119bbbe7'/>
      <parameter type-id='a0eb0f08'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='8e271888'>
      <parameter type-id='119bbbe7'/>
      <parameter type-id='a0eb0f08'/>
      <parameter type-id='6c810612'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='f37ddedd'>
      <parameter type-id='119bbbe7'/>
      <parameter type-id='9da381c4'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='705a02b9'>
      <parameter type-id='f0e4b363'/>
      <parameter type-id='80f4b756'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='fad3d297'>
      <parameter type-id='66a2c5fa'/>
      <parameter type-id='e7538469'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='32f8d15d'>
      <parameter type-id='a226aeae'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='80f4b756'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='2aa5e7c1'>
      <parameter type-id='294a0ff4'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='cf977568'>
      <parameter type-id='294a0ff4'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='53a200d8'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='25d1f4e1'>
      <parameter type-id='505bed1a'/>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='e7538469'/>
      <parameter type-id='80f4b756'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='73e493e1'>
      <parameter type-id='a0eb0f08'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='b492e126'>
      <parameter type-id='a0eb0f08'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='e7538469'/>
      <parameter type-id='80f4b756'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='b190521b'>
      <parameter type-id='9da381c4'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='b703c7d1'>
      <parameter type-id='9da381c4'/>
      <parameter type-id='dd2d013f'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='17bac60d'>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='e7538469'/>
      <parameter type-id='80f4b756'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='4fca863f'>
      <parameter type-id='9da381c4'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='53fb15cb'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='e7538469'/>
      <parameter type-id='80f4b756'/>
      <return type-id='4266ab73'/>
    </function-type>
    <function-type size-in-bits='64' id='f533588b'>
      <parameter type-id='14fe21c8'/>
      <return type-id='e13ac6e9'/>
    </function-type>
    <function-type size-in-bits='64' id='a281fdd4'>
      <parameter type-id='14fe21c8'/>
      <parameter type-id='9da381c4'/>
      <return type-id='e13ac6e9'/>
    </function-type>
    <function-type size-in-bits='64' id='1e07df9f'>
      <parameter type-id='981669f2'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='10f2c56a'/>
      <return type-id='e13ac6e9'/>
    </function-type>
    <function-type size-in-bits='64' id='80fb9ca5'>
      <parameter type-id='714e00d2'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='c894953d'/>
      <return type-id='e13ac6e9'/>
    </function-type>
    <function-type size-in-bits='64' id='b9e9b600'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='74ac46df'/>
      <return type-id='e13ac6e9'/>
    </function-type>
    <function-type size-in-bits='64' id='b1b536de'>
      <return type-id='bfe381d7'/>
    </function-type>
    <function-type size-in-bits='64' id='2242446f'>
      <parameter type-id='d61c16d2'/>
      <return type-id='bfe381d7'/>
    </function-type>
    <function-type size-in-bits='64' id='0225069f'>
      <parameter type-id='80f4b756'/>
      <return type-id='bfe381d7'/>
    </function-type>
    <function-type size-in-bits='64' id='e79c24cd'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='74ac46df'/>
      <return type-id='bfe381d7'/>
    </function-type>
    <function-type size-in-bits='64' id='7c5f78b8'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='80f4b756'/>
      <return type-id='bfe381d7'/>
    </function-type>
    <function-type size-in-bits='64' id='3c4fcf97'>
      <parameter type-id='2467a01f'/>
      <parameter type-id='e469cde8'/>
      <parameter type-id='db346cc1'/>
      <return type-id='2a987267'/>
    </function-type>
    <function-type size-in-bits='64' id='b9c9a5c0'>
      <return type-id='c894953d'/>
    </function-type>
    <function-type size-in-bits='64' id='1dbe8c36'>
      <parameter type-id='f7ac2f0c'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='c894953d'/>
    </function-type>
    <function-type size-in-bits='64' id='b538dc93'>
      <parameter type-id='fc3e158c'/>
      <return type-id='c894953d'/>
    </function-type>
    <function-type size-in-bits='64' id='f772fe7c'>
      <parameter type-id='89670d94'/>
      <parameter type-id='3ff5601b'/>
      <return type-id='c894953d'/>
    </function-type>
    <function-type size-in-bits='64' id='9c1c093a'>
      <parameter type-id='b6da6e45'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='c894953d'/>
    </function-type>
    <function-type size-in-bits='64' id='acb0897a'>
      <parameter type-id='f0e4b363'/>
      <return type-id='c894953d'/>
    </function-type>
    <function-type size-in-bits='64' id='ac5790bb'>
      <parameter type-id='a0b4be84'/>
      <return type-id='c894953d'/>
    </function-type>
    <function-type size-in-bits='64' id='2f110426'>
      <parameter type-id='cd3c62f7'/>
      <return type-id='c894953d'/>
    </function-type>
    <function-type size-in-bits='64' id='6058d1a3'>
      <parameter type-id='294a0ff4'/>
      <return type-id='c894953d'/>
    </function-type>
    <function-type size-in-bits='64' id='e0e37a39'>
      <parameter type-id='80f4b756'/>
      <return type-id='c894953d'/>
    </function-type>
    <function-type size-in-bits='64' id='0f27716b'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='c894953d'/>
    </function-type>
    <function-type size-in-bits='64' id='1fc8a7e4'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='c894953d'/>
    </function-type>
    <function-type size-in-bits='64' id='54f17310'>
      <parameter type-id='e7538469'/>
      <return type-id='c894953d'/>
    </function-type>
    <function-type size-in-bits='64' id='1fed130e'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='e7538469'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <return type-id='714dac42'/>
    </function-type>
    <function-type size-in-bits='64' id='60d128c7'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='e7538469'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <return type-id='2a8e6fd5'/>
    </function-type>
    <function-type size-in-bits='64' id='5d310870'>
      <parameter type-id='0ce56a22'/>
      <return type-id='0ce56a22'/>
    </function-type>
    <function-type size-in-bits='64' id='9a33fc76'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='e7538469'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9da381c4'/>
      <return type-id='0ce56a22'/>
    </function-type>
    <function-type size-in-bits='64' id='2e5f9609'>
      <parameter type-id='80f4b756'/>
      <return type-id='d9196f85'/>
    </function-type>
    <function-type size-in-bits='64' id='403dbc71'>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='d496a4ec'>
      <parameter type-id='e312d83a'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='96db2499'>
      <parameter type-id='2eef9438'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='fdbe17ae'>
      <parameter type-id='8136d3f4'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='df51c7ca'>
      <parameter type-id='119bbbe7'/>
      <parameter type-id='9da381c4'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='84e1a020'>
      <parameter type-id='d61c16d2'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='a8d60d95'>
      <parameter type-id='a226aeae'/>
      <parameter type-id='9da381c4'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='e50b11f1'>
      <parameter type-id='eb6fa9d6'/>
      <parameter type-id='80f4b756'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='8327479c'>
      <parameter type-id='294a0ff4'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='9060548e'>
      <parameter type-id='ac839776'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='35af5340'>
      <parameter type-id='714e00d2'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='a628e3e6'>
      <parameter type-id='80f4b756'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='942083de'>
      <parameter type-id='738a3f9c'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='78c287dd'>
      <parameter type-id='e7538469'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='cacf0f16'>
      <parameter type-id='3ff5601b'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='1a964bf8'>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='80f4b756'/>
    </function-type>
    <function-type size-in-bits='64' id='cf0e838a'>
      <parameter type-id='2467a01f'/>
      <return type-id='13956559'/>
    </function-type>
    <function-type size-in-bits='64' id='5d4f3a1d'>
      <parameter type-id='a226aeae'/>
      <return type-id='13956559'/>
    </function-type>
    <function-type size-in-bits='64' id='9e36e400'>
      <parameter type-id='294a0ff4'/>
      <return type-id='505bed1a'/>
    </function-type>
    <function-type size-in-bits='64' id='b525c3ea'>
      <parameter type-id='fc3e158c'/>
      <return type-id='a0eb0f08'/>
    </function-type>
    <function-type size-in-bits='64' id='a71af175'>
      <parameter type-id='a0b4be84'/>
      <parameter type-id='9da381c4'/>
      <return type-id='a0eb0f08'/>
    </function-type>
    <function-type size-in-bits='64' id='71874c06'>
      <parameter type-id='294a0ff4'/>
      <return type-id='a0eb0f08'/>
    </function-type>
    <function-type size-in-bits='64' id='35ae2943'>
      <parameter type-id='294a0ff4'/>
      <return type-id='e7538469'/>
    </function-type>
    <function-type size-in-bits='64' id='3aa3bd99'>
      <parameter type-id='80f4b756'/>
      <return type-id='e7538469'/>
    </function-type>
    <function-type size-in-bits='64' id='2849d5da'>
      <return type-id='62f9ad17'/>
    </function-type>
    <function-type size-in-bits='64' id='6163fa60'>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='cfe24fb5'>
      <parameter type-id='1f2af862'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='754aa37f'>
      <parameter type-id='9bad6de8'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='4bacf465'>
      <parameter type-id='9bad6de8'/>
      <parameter type-id='4266ab73'/>
      <parameter type-id='20f5c09b'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='c7209634'>
      <parameter type-id='9bad6de8'/>
      <parameter type-id='4266ab73'/>
      <parameter type-id='3ff5601b'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='653a8f98'>
      <parameter type-id='9bad6de8'/>
      <parameter type-id='80f4b756'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='e9f22b70'>
      <parameter type-id='f569e235'/>
      <parameter type-id='67504706'/>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='09fb11ce'>
      <parameter type-id='f569e235'/>
      <parameter type-id='4266ab73'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='fd86e6a5'>
      <parameter type-id='b674abba'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='97d5fd3b'>
      <parameter type-id='99dede37'/>
      <parameter type-id='80f4b756'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='54bd90dc'>
      <parameter type-id='acdd6aa4'/>
      <parameter type-id='80f4b756'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='7c851f00'>
      <parameter type-id='acdd6aa4'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='e7538469'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='3df42366'>
      <parameter type-id='dd2d013f'/>
      <parameter type-id='9c313c2d'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='698e202a'>
      <parameter type-id='8e39c571'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='19a8ac5a'>
      <parameter type-id='898dcd0c'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='4266ab73'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='573febb8'>
      <parameter type-id='898dcd0c'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='e7538469'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='f513c5c9'>
      <parameter type-id='c074441c'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='ea4f50cc'>
      <parameter type-id='2467a01f'/>
      <parameter type-id='e469cde8'/>
      <parameter type-id='db346cc1'/>
      <parameter type-id='79e2332e'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='161abf81'>
      <parameter type-id='2467a01f'/>
      <parameter type-id='dc3261a0'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='1513e263'>
      <parameter type-id='2467a01f'/>
      <parameter type-id='80f4b756'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='9e6ce6e4'>
      <parameter type-id='2467a01f'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='46507166'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='bd6afe78'>
      <parameter type-id='2467a01f'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='7fcf899d'/>
      <parameter type-id='f8137592'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='6b7fd93f'>
      <parameter type-id='2467a01f'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='7fcf899d'/>
      <parameter type-id='f8137592'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='ca7ac103'>
      <parameter type-id='f7ac2f0c'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='999dd9bf'>
      <parameter type-id='f7ac2f0c'/>
      <parameter type-id='c894953d'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='7c540509'>
      <parameter type-id='f7ac2f0c'/>
      <parameter type-id='d37367c2'/>
      <parameter type-id='2f59247c'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='643bc9ff'>
      <parameter type-id='f7ac2f0c'/>
      <parameter type-id='119bbbe7'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='c3babcb4'>
      <parameter type-id='f7ac2f0c'/>
      <parameter type-id='80f4b756'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='b6728c0b'>
      <parameter type-id='f7ac2f0c'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='f7ac2f0c'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='f53a145a'>
      <parameter type-id='f7ac2f0c'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='4266ab73'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='c14e989b'>
      <parameter type-id='f7ac2f0c'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='a988334f'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='c69163b8'>
      <parameter type-id='f7ac2f0c'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='e7538469'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='192b10d5'>
      <parameter type-id='f7ac2f0c'/>
      <parameter type-id='60581611'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='046828ed'>
      <parameter type-id='e312d83a'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='e331e3fd'>
      <parameter type-id='e312d83a'/>
      <parameter type-id='c894953d'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='5be799ba'>
      <parameter type-id='e312d83a'/>
      <parameter type-id='a0eb0f08'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='f0706b56'>
      <parameter type-id='e312d83a'/>
      <parameter type-id='510d23a3'/>
      <parameter type-id='a0eb0f08'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='9174b752'>
      <parameter type-id='e312d83a'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='fca425f3'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='21e3607c'>
      <parameter type-id='4c3d37b9'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='9f4b4486'>
      <parameter type-id='4c3d37b9'/>
      <parameter type-id='119bbbe7'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='9b191408'>
      <parameter type-id='4c3d37b9'/>
      <parameter type-id='119bbbe7'/>
      <parameter type-id='9fadd18f'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='a8151ea3'>
      <parameter type-id='4c3d37b9'/>
      <parameter type-id='ed1fe44c'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='1bd392bf'>
      <parameter type-id='4c3d37b9'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9fadd18f'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='9e67b6c7'>
      <parameter type-id='e168e503'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='9ad75031'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='18b99aac'>
      <parameter type-id='06471a95'/>
      <parameter type-id='c894953d'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='47908554'>
      <parameter type-id='06471a95'/>
      <parameter type-id='7c5fa9c5'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='88ff48d3'>
      <parameter type-id='443297cc'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='b37a1dd0'>
      <parameter type-id='443297cc'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='9da381c4'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='6603a71f'>
      <parameter type-id='e28dd5c8'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='d169b83f'>
      <parameter type-id='e28dd5c8'/>
      <parameter type-id='4c3d37b9'/>
      <parameter type-id='c894953d'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='0ea7cbab'>
      <parameter type-id='e28dd5c8'/>
      <parameter type-id='c894953d'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='bdee9fde'>
      <parameter type-id='e28dd5c8'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='4266ab73'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='143fab48'>
      <parameter type-id='e28dd5c8'/>
      <parameter type-id='9da381c4'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='ec190173'>
      <parameter type-id='fc3e158c'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='53353eff'>
      <parameter type-id='fc3e158c'/>
      <parameter type-id='4c3d37b9'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='032675a2'>
      <parameter type-id='fc3e158c'/>
      <parameter type-id='019a98ba'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='53f44979'>
      <parameter type-id='fc3e158c'/>
      <parameter type-id='7c5fa9c5'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='7432eb50'>
      <parameter type-id='fc3e158c'/>
      <parameter type-id='a0eb0f08'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='c2a657a2'>
      <parameter type-id='4266ab73'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='52177532'>
      <parameter type-id='4266ab73'/>
      <parameter type-id='67504706'/>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='4266ab73'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='bc52cd7c'>
      <parameter type-id='4266ab73'/>
      <parameter type-id='4266ab73'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='11ae94a7'>
      <parameter type-id='4266ab73'/>
      <parameter type-id='4266ab73'/>
      <parameter type-id='a0eb0f08'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='e2b99bb2'>
      <parameter type-id='4266ab73'/>
      <parameter type-id='c894953d'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='4bf89214'>
      <parameter type-id='4266ab73'/>
      <parameter type-id='4a7dfa0b'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='7dac29d2'>
      <parameter type-id='4266ab73'/>
      <parameter type-id='6db493dd'/>
      <parameter type-id='d23b78c3'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='9ff66feb'>
      <parameter type-id='4266ab73'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='e09fbd1b'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='33897acd'>
      <parameter type-id='4266ab73'/>
      <parameter type-id='a0eb0f08'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='4874e2e0'>
      <parameter type-id='4266ab73'/>
      <parameter type-id='a0eb0f08'/>
      <parameter type-id='a0eb0f08'/>
      <parameter type-id='dd2d013f'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='5a6bf0be'>
      <parameter type-id='2a987267'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='e2dc4c14'>
      <parameter type-id='2a987267'/>
      <parameter type-id='880e1851'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='2478b51a'>
      <parameter type-id='d8e6b335'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='7db9a004'>
      <parameter type-id='2eef9438'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='0be9cfe5'>
      <parameter type-id='2eef9438'/>
      <parameter type-id='de89f395'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='92f82a08'>
      <parameter type-id='2eef9438'/>
      <parameter type-id='5268a47d'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='5073c4de'>
      <parameter type-id='2eef9438'/>
      <parameter type-id='6f20efef'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='23cfd8f5'>
      <parameter type-id='2eef9438'/>
      <parameter type-id='1262c2f2'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='66d6283a'>
      <parameter type-id='2eef9438'/>
      <parameter type-id='cd5417e3'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='df9bbb35'>
      <parameter type-id='2eef9438'/>
      <parameter type-id='2e987822'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='3657bc9a'>
      <parameter type-id='2eef9438'/>
      <parameter type-id='cf725adb'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='10c30ee8'>
      <parameter type-id='2eef9438'/>
      <parameter type-id='a4aa3695'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='8775c3ba'>
      <parameter type-id='2eef9438'/>
      <parameter type-id='698f26d3'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='53ee0236'>
      <parameter type-id='2eef9438'/>
      <parameter type-id='9034731f'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='f2f7458a'>
      <parameter type-id='2eef9438'/>
      <parameter type-id='ea041f73'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='d93e2f9e'>
      <parameter type-id='2eef9438'/>
      <parameter type-id='b50859cf'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='0b0c1473'>
      <parameter type-id='2eef9438'/>
      <parameter type-id='32fc3564'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='c6fa957b'>
      <parameter type-id='2eef9438'/>
      <parameter type-id='8415b21c'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='e0740f60'>
      <parameter type-id='2eef9438'/>
      <parameter type-id='86b5d9d5'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='cd6e16b1'>
      <parameter type-id='2eef9438'/>
      <parameter type-id='24778f4e'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='15c5fd6e'>
      <parameter type-id='2eef9438'/>
      <parameter type-id='1fdb1487'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='6a423b21'>
      <parameter type-id='2eef9438'/>
      <parameter type-id='0dc1cf76'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='d9d76e0f'>
      <parameter type-id='2eef9438'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='de89f395'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='e7bf60ac'>
      <parameter type-id='714dac42'/>
      <parameter type-id='714dac42'/>
      <parameter type-id='714dac42'/>
      <parameter type-id='714dac42'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='94fa75ff'>
      <parameter type-id='714dac42'/>
      <parameter type-id='714dac42'/>
      <parameter type-id='714dac42'/>
      <parameter type-id='714dac42'/>
      <parameter type-id='714dac42'/>
      <parameter type-id='bc47ccdc'/>
      <parameter type-id='714dac42'/>
      <parameter type-id='714dac42'/>
      <parameter type-id='714dac42'/>
      <parameter type-id='9369248f'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='82550c42'>
      <parameter type-id='714dac42'/>
      <parameter type-id='361f7a7d'/>
      <parameter type-id='714dac42'/>
      <parameter type-id='714dac42'/>
      <parameter type-id='714dac42'/>
      <parameter type-id='9369248f'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='b74f1555'>
      <parameter type-id='2a8e6fd5'/>
      <parameter type-id='2a8e6fd5'/>
      <parameter type-id='2a8e6fd5'/>
      <parameter type-id='4891ad7d'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='ab205269'>
      <parameter type-id='2a8e6fd5'/>
      <parameter type-id='2a8e6fd5'/>
      <parameter type-id='2a8e6fd5'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='4891ad7d'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='7edc8d79'>
      <parameter type-id='2a8e6fd5'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='2a8e6fd5'/>
      <parameter type-id='2a8e6fd5'/>
      <parameter type-id='4891ad7d'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='8647f02a'>
      <parameter type-id='0ce56a22'/>
      <parameter type-id='0ce56a22'/>
      <parameter type-id='0ce56a22'/>
      <parameter type-id='ef512231'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='18f0733a'>
      <parameter type-id='0ce56a22'/>
      <parameter type-id='0ce56a22'/>
      <parameter type-id='a38031a8'/>
      <parameter type-id='a0eb0f08'/>
      <parameter type-id='9c313c2d'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='34a7cc5b'>
      <parameter type-id='0ce56a22'/>
      <parameter type-id='0ce56a22'/>
      <parameter type-id='a38031a8'/>
      <parameter type-id='d114d5af'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='72805ef0'>
      <parameter type-id='0ce56a22'/>
      <parameter type-id='0ce56a22'/>
      <parameter type-id='8efd358d'/>
      <parameter type-id='ef512231'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='3639a5de'>
      <parameter type-id='0ce56a22'/>
      <parameter type-id='a38031a8'/>
      <parameter type-id='0ce56a22'/>
      <parameter type-id='0ce56a22'/>
      <parameter type-id='a38031a8'/>
      <parameter type-id='d114d5af'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='22636f46'>
      <parameter type-id='0ce56a22'/>
      <parameter type-id='361f7a7d'/>
      <parameter type-id='0ce56a22'/>
      <parameter type-id='30df01c7'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='766f7ba9'>
      <parameter type-id='0ce56a22'/>
      <parameter type-id='361f7a7d'/>
      <parameter type-id='361f7a7d'/>
      <parameter type-id='0ce56a22'/>
      <parameter type-id='bc47ccdc'/>
      <parameter type-id='0ce56a22'/>
      <parameter type-id='30df01c7'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='82e452ce'>
      <parameter type-id='13d32c72'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='a6c45d85'/>
      <parameter type-id='d8e6b335'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='ccf8a8f3'>
      <parameter type-id='8136d3f4'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='9a4e9181'>
      <parameter type-id='8136d3f4'/>
      <parameter type-id='d893545f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='00c5dcae'>
      <parameter type-id='fd15fe23'/>
      <parameter type-id='448e33fb'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='01c099ae'>
      <parameter type-id='5c0e63d5'/>
      <parameter type-id='36e6cb91'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='78a5f952'>
      <parameter type-id='5c0e63d5'/>
      <parameter type-id='db346cc1'/>
      <parameter type-id='d1b4f34d'/>
      <parameter type-id='47bccf09'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='7b1a3c00'>
      <parameter type-id='91b17405'/>
      <parameter type-id='8aab53fb'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='04ddd20d'>
      <parameter type-id='d37367c2'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='fe57d8fb'>
      <parameter type-id='25a538a2'/>
      <parameter type-id='5d6479ae'/>
      <parameter type-id='5d6479ae'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='1735f858'>
      <parameter type-id='0abeb9d5'/>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='db197f92'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='31f70151'>
      <parameter type-id='119bbbe7'/>
      <parameter type-id='a0eb0f08'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='07ba9bdc'>
      <parameter type-id='d61c16d2'/>
      <parameter type-id='e938adf2'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='48e25a2d'>
      <parameter type-id='a0b4be84'/>
      <parameter type-id='6742cd67'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='8b620d37'>
      <parameter type-id='a0b4be84'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='898b4992'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='7c26e714'>
      <parameter type-id='f9f9738e'/>
      <parameter type-id='019a98ba'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='f8b28a43'>
      <parameter type-id='f9f9738e'/>
      <parameter type-id='13d32c72'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='d8e6b335'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='4aefc88d'>
      <parameter type-id='a226aeae'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='8b1d1f0a'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='5e56c6c8'>
      <parameter type-id='4e5442bf'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='9da381c4'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='a835e63b'>
      <parameter type-id='294a0ff4'/>
      <parameter type-id='e70ca8a3'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='574472c0'>
      <parameter type-id='294a0ff4'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='e7538469'/>
      <parameter type-id='9da381c4'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='6c56250c'>
      <parameter type-id='714e00d2'/>
      <parameter type-id='4b831cba'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='8bafb2c9'>
      <parameter type-id='db346cc1'/>
      <parameter type-id='80f4b756'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='e185ce59'>
      <parameter type-id='80f4b756'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='d51068cd'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='420e55cf'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='4089b644'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='41d4ea74'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='24925286'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='28d2cd20'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='ecb7168d'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='020fde95'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='b9acd929'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='c894953d'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='385eed94'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='c66da910'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='5047bf35'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='d9196f85'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='dec72dca'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='46507166'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='b9577be5'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='119bbbe7'/>
      <parameter type-id='13956559'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='ba14523d'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='119bbbe7'/>
      <parameter type-id='13956559'/>
      <parameter type-id='ecfc393e'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='8449a1c2'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='1c62167f'/>
      <parameter type-id='9da381c4'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='d07b4c77'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='1c62167f'/>
      <parameter type-id='cb785ebf'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='c2b114dc'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='612f81d5'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='58ee5ff2'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='d7d3ed6f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='84767be7'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='13956559'/>
      <parameter type-id='3ff5601b'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='4a43f79b'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='e7538469'/>
      <parameter type-id='0a1e529a'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='43a3d6f2'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='60581611'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='575bdf21'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='e7538469'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='98fb21ba'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='e7538469'/>
      <parameter type-id='80f4b756'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='bfd28227'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='60581611'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='1f4ffdb3'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='21c93179'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='e0166f0e'>
      <parameter type-id='e7538469'/>
      <parameter type-id='c678bebb'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='e2f39f15'>
      <parameter type-id='64c03609'/>
      <parameter type-id='80f4b756'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='4c01e049'>
      <parameter type-id='3ff5601b'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='877ed6e3'>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='48a1bbd5'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='f662fc82'>
      <parameter type-id='3d5b6f3d'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='ac0a93c5'>
      <parameter type-id='b7f9d8e6'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='ed99a4ff'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='efe8f280'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='0ce56a22'/>
      <parameter type-id='0ce56a22'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='a8f3c3d9'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='0af17bd5'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='0ce56a22'/>
      <parameter type-id='0ce56a22'/>
      <parameter type-id='505bed1a'/>
      <parameter type-id='a8f3c3d9'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='5e0e304c'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='80f4b756'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='9a8922fd'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='e7538469'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='e7538469'/>
      <parameter type-id='9da381c4'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='917a53cd'>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='e7538469'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='e7538469'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='c894953d'/>
      <return type-id='64c03609'/>
    </function-type>
    <function-type size-in-bits='64' id='c7d6ebf9'>
      <parameter type-id='f9f9738e'/>
      <return type-id='a6c45d85'/>
    </function-type>
    <function-type size-in-bits='64' id='276427e1'>
      <return type-id='3ff5601b'/>
    </function-type>
    <function-type size-in-bits='64' id='76a980e6'>
      <parameter type-id='e469cde8'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='a1c2bb7a'/>
      <return type-id='9da381c4'/>
    </function-type>
    <function-type size-in-bits='64' id='02e5ec9c'>
      <parameter type-id='e312d83a'/>
      <return type-id='9da381c4'/>
    </function-type>
    <function-type size-in-bits='64' id='1a02a93f'>
      <parameter type-id='56fca4c0'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='9da381c4'/>
      <return type-id='9da381c4'/>
    </function-type>
    <function-type size-in-bits='64' id='7f266009'>
      <parameter type-id='fd15fe23'/>
      <return type-id='3ff5601b'/>
    </function-type>
    <function-type size-in-bits='64' id='20ee85c1'>
      <parameter type-id='91b17405'/>
      <parameter type-id='acc5cdc8'/>
      <parameter type-id='9da381c4'/>
      <return type-id='9da381c4'/>
    </function-type>
    <function-type size-in-bits='64' id='160238b7'>
      <parameter type-id='91b17405'/>
      <parameter type-id='9da381c4'/>
      <parameter type-id='a1c2bb7a'/>
      <return type-id='9da381c4'/>
    </function-type>
    <function-type size-in-bits='64' id='0bbe9e8b'>
      <parameter type-id='80f00b31'/>
      <return type-id='9da381c4'/>
    </function-type>
    <function-type size-in-bits='64' id='85bd76e5'>
      <parameter type-id='0abeb9d5'/>
      <return type-id='3ff5601b'/>
    </function-type>
    <function-type size-in-bits='64' id='60c0c418'>
      <parameter type-id='0abeb9d5'/>
      <parameter type-id='3ff5601b'/>
      <parameter type-id='a35d2885'/>
      <parameter type-id='26a90f95'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='9da381c4'/>
    </function-type>
    <function-type size-in-bits='64' id='1ee05c59'>
      <parameter type-id='119bbbe7'/>
      <return type-id='9da381c4'/>
    </function-type>
    <function-type size-in-bits='64' id='d161c27e'>
      <parameter type-id='a0b4be84'/>
      <return type-id='9da381c4'/>
    </function-type>
    <function-type size-in-bits='64' id='bc6a40d8'>
      <parameter type-id='a226aeae'/>
      <return type-id='9da381c4'/>
    </function-type>
    <function-type size-in-bits='64' id='2657f6b9'>
      <parameter type-id='4e5442bf'/>
      <return type-id='9da381c4'/>
    </function-type>
    <function-type size-in-bits='64' id='634df5cc'>
      <parameter type-id='294a0ff4'/>
      <return type-id='3ff5601b'/>
    </function-type>
    <function-type size-in-bits='64' id='634df5cd'>
      <parameter type-id='294a0ff4'/>
      <return type-id='9da381c4'/>
    </function-type>
    <function-type size-in-bits='64' id='950118fe'>
      <parameter type-id='ac839776'/>
      <return type-id='9da381c4'/>
    </function-type>
    <function-type size-in-bits='64' id='ae2eaa42'>
      <return type-id='3d5b6f3d'/>
    </function-type>
    <function-type size-in-bits='64' id='aefed89a'>
      <parameter type-id='e7538469'/>
      <return type-id='b59d7dce'/>
    </function-type>
    <function-type size-in-bits='64' id='ee076206'>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='22a9b4b0'>
      <parameter type-id='296b47d5'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='0e061be9'>
      <parameter type-id='66154f46'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='fc765aee'>
      <parameter type-id='420e55cf'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='169b358b'>
      <parameter type-id='41d4ea74'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='ea77497f'>
      <parameter type-id='8ea87cdc'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='e6a88491'>
      <parameter type-id='e8fa9252'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='32c394ee'>
      <parameter type-id='b91b3977'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='23fd5438'>
      <parameter type-id='8618dec1'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='06bbf088'>
      <parameter type-id='7fd3c2e9'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='e49db76e'>
      <parameter type-id='d3715967'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='c4b9aa86'>
      <parameter type-id='f387354b'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='f6c68a3c'>
      <parameter type-id='7a49712d'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='bf54f0d8'>
      <parameter type-id='c3685b05'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='fca19db2'>
      <parameter type-id='99dede37'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='a3e3e94a'>
      <parameter type-id='e9cad787'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='0a7c1ceb'>
      <parameter type-id='acdd6aa4'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='86e6e659'>
      <parameter type-id='01ab780e'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='7380eb6a'>
      <parameter type-id='6b121a33'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='feea4a99'>
      <parameter type-id='03f42022'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='5dabfb4a'>
      <parameter type-id='95f5c807'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='989f670e'>
      <parameter type-id='5b0001cb'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='9c176ef9'>
      <parameter type-id='8cd991fe'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='c23b7af3'>
      <parameter type-id='f0ad1d8c'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='1b3ab7d7'>
      <parameter type-id='21aa8308'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='e2550af0'>
      <parameter type-id='7aeebc99'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='99a522c2'>
      <parameter type-id='898b4992'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='738a3f9c'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='042a8931'>
      <parameter type-id='96656ed2'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='c0dfc27d'>
      <parameter type-id='98042c62'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='9c932d76'>
      <parameter type-id='4d87649f'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='36366eb5'>
      <parameter type-id='a093d486'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='014f696a'>
      <parameter type-id='2eb7aa17'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='855a47fb'>
      <parameter type-id='72a84300'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='c06b1849'>
      <parameter type-id='50032f36'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='b232ad0d'>
      <parameter type-id='3936dd2e'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='c2d110fd'>
      <parameter type-id='61950762'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='840352d9'>
      <parameter type-id='64f381de'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='7a1c770f'>
      <parameter type-id='31a79678'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='fca9a69a'>
      <parameter type-id='19080d6b'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='ddffc9a6'>
      <parameter type-id='3d074ae7'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='1c4897f6'>
      <parameter type-id='6742cd67'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='10a8e6eb'>
      <parameter type-id='e59d0e44'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='0a42bcef'>
      <parameter type-id='bcbf69a4'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='9f0eb6d2'>
      <parameter type-id='c894953d'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='b9eeb846'>
      <parameter type-id='2eef9438'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='e551d728'>
      <parameter type-id='2eef9438'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='b77bdc37'>
      <parameter type-id='80f4b756'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='3a5713f3'>
      <parameter type-id='f7f2b039'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='e69c1394'>
      <parameter type-id='9c313c2d'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='622caaee'>
      <parameter type-id='de6802fa'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='c5c76c9c'>
      <parameter type-id='eaa32e2f'/>
      <return type-id='48b5725f'/>
    </function-type>
    <function-type size-in-bits='64' id='0ca613d4'>
      <parameter type-id='4266ab73'/>
      <return type-id='eaa32e2f'/>
    </function-type>
    <function-type size-in-bits='64' id='4dbe3ee8'>
      <parameter type-id='2eef9438'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='eaa32e2f'/>
    </function-type>
    <function-type size-in-bits='64' id='46f41ee2'>
      <parameter type-id='80f00b31'/>
      <return type-id='eaa32e2f'/>
    </function-type>
    <function-type size-in-bits='64' id='e8deb66d'>
      <parameter type-id='294a0ff4'/>
      <return type-id='eaa32e2f'/>
    </function-type>
    <function-type size-in-bits='64' id='9d781758'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='80f4b756'/>
      <return type-id='eaa32e2f'/>
    </function-type>
    <function-type size-in-bits='64' id='b9eda301'>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b7f9d8e6'/>
      <return type-id='eaa32e2f'/>
    </function-type>
    <function-type size-in-bits='64' id='f588b6ce'>
      <parameter type-id='3d5b6f3d'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='eaa32e2f'/>
    </function-type>
    <function-type size-in-bits='64' id='cd5d79f4'>
      <parameter type-id='eaa32e2f'/>
      <return type-id='eaa32e2f'/>
    </function-type>
  </abi-instr>
</abi-corpus>
