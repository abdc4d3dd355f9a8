<distributed_ddl><path>/clickhouse/task_queue/ddl</path></distributed_ddl>
<async_load_databases>1</async_load_databases>
<tables_loader_background_pool_size>1</tables_loader_background_pool_size>
<background_pool_size>4</background_pool_size>
<background_merges_mutations_concurrency_ratio>8</background_merges_mutations_concurrency_ratio>
<background_schedule_pool_size>16</background_schedule_pool_size>
<background_fetches_pool_size>4</background_fetches_pool_size>
<background_common_pool_size>4</background_common_pool_size>
<background_move_pool_size>1</background_move_pool_size>
<background_distributed_schedule_pool_size>2</background_distributed_schedule_pool_size>
<background_buffer_flush_schedule_pool_size>1</background_buffer_flush_schedule_pool_size>
<background_message_broker_schedule_pool_size>1</background_message_broker_schedule_pool_size>
<asynchronous_metrics_update_period_s>60</asynchronous_metrics_update_period_s>
<metric_log remove="1"/>
<asynchronous_metric_log remove="1"/>
<query_metric_log remove="1"/>
<processors_profile_log remove="1"/>
<trace_log remove="1"/>
<text_log remove="1"/>
