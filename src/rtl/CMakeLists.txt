mmalab_library(rtl mmalab_engine mmalab_stimulus ${CMAKE_DL_LIBS})
mmalab_embed(mmalab_rtl rtl_model_files "${mmalab_SOURCE_DIR}/rtl_models/*.sv")
mmalab_embed(mmalab_rtl verilated_glue_files "${CMAKE_CURRENT_SOURCE_DIR}/glue/*")
