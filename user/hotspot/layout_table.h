/* Everything that differs between JDKs, as a list of macro calls that layout.h and layout.c expand.
 *
 * Each entry has alternatives, separated by " | ". The first that this JVM has is taken. A JVM that has none
 * is refused, unless the last alternative is "-".
 *
 *   FIELD   "TYPE FIELD", searched through superclasses; a static field gives its address
 *   SIZE    a type's size
 *   NUMBER  a constant
 *   SYMBOL  a variable that is only in libjvm.so's symbol table, which may be stripped
 *   PART    an address in an nmethod: the sum of some of its fields, and of its own address unless the first
 * field is a pointer. "?FIELD" must exist but is not added.
 */

FIELD(version_major, "Abstract_VM_Version _vm_major_version")
FIELD(version_security, "Abstract_VM_Version _vm_security_version | -")
FIELD(flags, "JVMFlag flags | Flag flags")
FIELD(flag_count, "JVMFlag numFlags | Flag numFlags")
FIELD(flag_name, "JVMFlag _name | Flag _name")
FIELD(flag_address, "JVMFlag _addr | Flag _addr")
SIZE(flag_size, "JVMFlag | Flag")

FIELD(code_heap, "CodeCache _heap | -")
FIELD(code_heaps, "CodeCache _heaps | CodeCache _heap")
FIELD(array_length, "GrowableArrayBase _len | GenericGrowableArray _len")
FIELD(array_items, "GrowableArray<int> _data")
FIELD(heap_memory, "CodeHeap _memory")
FIELD(heap_segment_map, "CodeHeap _segmap")
FIELD(heap_segment_shift, "CodeHeap _log2_segment_size")
FIELD(space_start, "VirtualSpace _low_boundary")
FIELD(space_end, "VirtualSpace _high_boundary")
FIELD(block_length, "HeapBlock::Header _length")
FIELD(block_used, "HeapBlock::Header _used")
SIZE(block_size, "HeapBlock")

FIELD(blob_name, "CodeBlob _name")
FIELD(blob_length, "CodeBlob _size")
FIELD(blob_frame_size, "CodeBlob _frame_size")
FIELD(blob_frame_complete, "CodeBlob _frame_complete_offset")
FIELD(blob_oop_maps, "CodeBlob _oop_maps")
FIELD(oop_map_count, "ImmutableOopMapSet _count | OopMapSet _om_count")
SIZE(blob_size, "CodeBlob")
PART(code_start, "_code_begin | _code_offset")
PART(code_end, "_code_end | _data_offset")

FIELD(nmethod_method, "nmethod _method")
FIELD(nmethod_compile_id, "nmethod _compile_id")
FIELD(nmethod_level, "nmethod _comp_level")
FIELD(nmethod_original_pc, "nmethod _orig_pc_offset")
SIZE(nmethod_size, "nmethod")
PART(stubs, "_stub_offset")
PART(exception_handler, "_exception_offset")
PART(deopt_handler, "_deopt_handler_begin | _deopt_handler_offset | _deoptimize_offset")
PART(deopt_handler_for_handles,
     "_deopt_mh_handler_begin | _deopt_mh_handler_offset | _deoptimize_mh_offset | -")
PART(records_start, "_immutable_data _scopes_pcs_offset | _scopes_pcs_offset")
PART(records_end, "_immutable_data _scopes_data_offset | _dependencies_offset")
PART(scopes_start, "_immutable_data _scopes_data_offset | _scopes_data_begin | _scopes_data_offset")
PART(scopes_end, "_immutable_data _immutable_data_size | _scopes_pcs_offset")
PART(metadata,
     "_mutable_data _relocation_size | ?_immutable_data _data_offset _metadata_offset | _metadata_offset")
FIELD(record_pc, "PcDesc _pc_offset")
FIELD(record_scope, "PcDesc _scope_decode_offset")
SIZE(record_size, "PcDesc")

FIELD(interpreter, "AbstractInterpreter _code")
FIELD(queue_buffer, "StubQueue _stub_buffer")
FIELD(queue_end, "StubQueue _queue_end")
FIELD(codelet_length, "InterpreterCodelet _size")
FIELD(codelet_description, "InterpreterCodelet _description")
SIZE(codelet_size, "InterpreterCodelet")
FIELD(call_stub_return, "StubRoutines _call_stub_return_address")
SYMBOL(stub_descriptions, "_ZN12StubCodeDesc5_listE | -")

FIELD(method_constant, "Method _constMethod")
FIELD(method_code, "Method _code")
FIELD(constant_pool, "ConstMethod _constants")
FIELD(constant_words, "ConstMethod _constMethod_size")
FIELD(constant_flags, "ConstMethod _flags._flags | ConstMethod _flags")
FIELD(constant_code_size, "ConstMethod _code_size")
FIELD(constant_name, "ConstMethod _name_index")
FIELD(constant_signature, "ConstMethod _signature_index")
SIZE(constant_size, "ConstMethod")
NUMBER(has_line_table, "ConstMethodFlags::_misc_has_linenumber_table | ConstMethod::_has_linenumber_table")
FIELD(pool_holder, "ConstantPool _pool_holder")
FIELD(pool_cache, "ConstantPool _cache")
SIZE(pool_size, "ConstantPool")
FIELD(symbol_length, "Symbol _length")
FIELD(symbol_body, "Symbol _body")

FIELD(class_name, "Klass _name")
FIELD(class_super, "Klass _super")
FIELD(class_layout, "Klass _layout_helper")
FIELD(class_pool, "InstanceKlass _constants")
FIELD(class_methods, "InstanceKlass _methods")
FIELD(class_fields, "InstanceKlass _fieldinfo_stream | InstanceKlass _fields")
FIELD(class_field_stream, "InstanceKlass _fieldinfo_stream | -")
FIELD(thread_class, "vmClasses _klasses[static_cast<int>(vmClassID::Thread_klass_knum)] | "
                    "SystemDictionary _well_known_klasses[SystemDictionary::Thread_klass_knum]")
FIELD(string_class, "vmClasses _klasses[static_cast<int>(vmClassID::String_klass_knum)] | "
                    "SystemDictionary _well_known_klasses[SystemDictionary::String_klass_knum]")

FIELD(collected_heap, "Universe _collectedHeap")
FIELD(heap_collections, "CollectedHeap _total_collections")
FIELD(oop_base, "CompressedOops _base | CompressedOops _narrow_oop._base | Universe _narrow_oop._base")
FIELD(oop_shift, "CompressedOops _shift | CompressedOops _narrow_oop._shift | Universe _narrow_oop._shift")
FIELD(class_base, "CompressedKlassPointers _base | CompressedKlassPointers _narrow_klass._base | "
                  "Universe _narrow_klass._base")
FIELD(class_shift, "CompressedKlassPointers _shift | CompressedKlassPointers _narrow_klass._shift | "
                   "Universe _narrow_klass._shift")
FIELD(object_class, "oopDesc _metadata._klass")
NUMBER(compact_class_shift, "markWord::klass_shift | -")
FIELD(oop_handle, "OopHandle _obj | -")
FIELD(zgc_load_shift, "ZGlobalsForVMStructs _ZPointerLoadShift | -")

FIELD(thread_count, "Threads _number_of_threads")
FIELD(thread_object, "JavaThread _threadObj")
FIELD(thread_os_thread, "JavaThread _osthread")
FIELD(thread_state, "JavaThread _thread_state")
FIELD(thread_anchor, "JavaThread _anchor")
FIELD(thread_vframe_array, "JavaThread _vframe_array_head")
FIELD(thread_exception_pc, "JavaThread _exception_pc")
FIELD(thread_saved_exception_pc, "JavaThread _saved_exception_pc")
FIELD(thread_continuation, "JavaThread _cont_entry | -")
FIELD(os_thread_id, "OSThread _thread_id")
FIELD(anchor_sp, "JavaFrameAnchor _last_Java_sp")
FIELD(anchor_fp, "JavaFrameAnchor _last_Java_fp")
FIELD(anchor_pc, "JavaFrameAnchor _last_Java_pc")
FIELD(wrapper_anchor, "JavaCallWrapper _anchor")

FIELD(deoptimized_frame, "vframeArray _original")
FIELD(deoptimized_caller, "vframeArray _caller")
SIZE(frame_size, "frame")

FIELD(perf_data, "PerfMemory _prologue")
FIELD(perf_used, "PerfDataPrologue used")
FIELD(perf_first_entry, "PerfDataPrologue entry_offset")
FIELD(perf_entry_length, "PerfDataEntry entry_length")
FIELD(perf_entry_name, "PerfDataEntry name_offset")
FIELD(perf_entry_data, "PerfDataEntry data_offset")
FIELD(can_redefine, "JvmtiExport _can_hotswap_or_post_breakpoint")
SYMBOL(code_sweeps, "_ZN9CodeCache9_gc_epochE | _ZN14NMethodSweeper11_traversalsE | -")
