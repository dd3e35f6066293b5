mmalab_library(prove mmalab_rtl)
mmalab_embed(mmalab_prove specification_files "${mmalab_SOURCE_DIR}/tb/formal/spec_*.sv")
