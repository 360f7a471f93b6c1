! The solver and the halo exchange for Fortran. The calls, their arguments and their statuses are
! those of halocline.h and halocline_halo.h. Handles are type(c_ptr), a communicator is MPI's
! integer, and an empty string stands for NULL. Indices still count from 0.
module halocline
    use, intrinsic :: iso_c_binding
    implicit none
    private :: c_text, fortran_text, terminated

    integer(c_int), parameter :: HALOCLINE_OK = 0, HALOCLINE_FAILED = 1, HALOCLINE_REFUSED = 2, &
                                 HALOCLINE_FATAL = 3, HALOCLINE_STOPPED = 75
    integer(c_int), parameter :: HALOCLINE_HOST = 0, HALOCLINE_DEVICE = 1
    integer(c_int), parameter :: HALOCLINE_FOLD_EDGES = 1, HALOCLINE_FOLD_CENTRES = 2

    type, bind(c) :: halocline_box
        integer(c_int64_t) :: x0 = 0, y0 = 0, nx = 0, ny = 0
    end type

    type, bind(c) :: halocline_statistics
        real(c_double) :: min, max, mean, total
        integer(c_int64_t) :: checksum
    end type

    type, bind(c) :: halocline_halo_shape
        integer(c_int64_t) :: cells(2) = 0, pitch = 0, level_stride = 0
        integer(c_int) :: place(2) = 0, layout(2) = 0, periodic(2) = 0, width(2) = 0
        integer(c_int) :: corners = 0, levels = 0, levels_innermost = 0, fields = 0
        integer(c_int) :: element_bytes = 0, trust_cuda_aware = 0
        integer(c_int) :: fold = 0, fold_mirror = 0, reserved(7) = 0
    end type

    ! Each is written out, since gfortran loses `value` in a procedure with an abstract interface.
    interface
        integer(c_int) function halocline_context_destroy(context) bind(c)
            import
            type(c_ptr), value :: context
        end function

        integer(c_int) function halocline_case_destroy(spec) bind(c)
            import
            type(c_ptr), value :: spec
        end function

        integer(c_int) function halocline_solver_destroy(solver) bind(c)
            import
            type(c_ptr), value :: solver
        end function

        integer(c_int) function halocline_halo_destroy(halo) bind(c)
            import
            type(c_ptr), value :: halo
        end function

        type(halocline_box) function halocline_solver_grid(solver) bind(c)
            import
            type(c_ptr), value :: solver
        end function

        type(halocline_box) function halocline_solver_tile(solver) bind(c)
            import
            type(c_ptr), value :: solver
        end function

        real(c_double) function halocline_solver_time(solver) bind(c)
            import
            type(c_ptr), value :: solver
        end function

        real(c_double) function halocline_solver_dt(solver) bind(c)
            import
            type(c_ptr), value :: solver
        end function

        ! `values` is c_loc of an array, or its address on the GPU.
        integer(c_int) function halocline_solver_get_state(solver, memory, values, pitch) bind(c)
            import
            type(c_ptr), value :: solver, values
            integer(c_int), value :: memory
            integer(c_int64_t), value :: pitch
        end function

        integer(c_int) function halocline_solver_set_state(solver, memory, values, pitch) bind(c)
            import
            type(c_ptr), value :: solver, values
            integer(c_int), value :: memory
            integer(c_int64_t), value :: pitch
        end function

        integer(c_int) function halocline_solver_create(spec, solver) bind(c)
            import
            type(c_ptr), value :: spec
            type(c_ptr), intent(out) :: solver
        end function

        integer(c_int) function halocline_solver_advance(solver, steps) bind(c)
            import
            type(c_ptr), value :: solver
            integer(c_int64_t), value :: steps
        end function

        integer(c_int64_t) function halocline_solver_step(solver) bind(c)
            import
            type(c_ptr), value :: solver
        end function

        integer(c_int) function halocline_solver_statistics(solver, statistics) bind(c)
            import
            type(c_ptr), value :: solver
            type(halocline_statistics), intent(out) :: statistics
        end function

        integer(c_int) function halocline_halo_begin(halo, fields, stream) bind(c)
            import
            type(c_ptr), value :: halo, stream
            type(c_ptr), intent(in) :: fields(*)
        end function

        integer(c_int) function halocline_halo_exchange(halo, fields, stream) bind(c)
            import
            type(c_ptr), value :: halo, stream
            type(c_ptr), intent(in) :: fields(*)
        end function

        integer(c_int) function halocline_halo_end(halo) bind(c)
            import
            type(c_ptr), value :: halo
        end function

        integer(c_int) function halocline_halo_progress(halo, arrived) bind(c)
            import
            type(c_ptr), value :: halo
            integer(c_int), intent(out) :: arrived
        end function
    end interface

contains

    function terminated(text)
        character(*), intent(in) :: text
        character(len_trim(text) + 1, c_char) :: terminated
        terminated = trim(text)//c_null_char
    end function

    ! NULL for an empty text; else the address of `room`, which gets a terminated copy.
    type(c_ptr) function c_text(text, room)
        character(*), intent(in) :: text
        character(kind=c_char), intent(out), target :: room(len(text) + 1)
        room(:len_trim(text) + 1) = transfer(terminated(text), room)
        c_text = c_null_ptr
        if (len_trim(text) > 0) c_text = c_loc(room)
    end function

    function fortran_text(address) result(text)
        type(c_ptr), intent(in) :: address
        character(:), allocatable :: text
        character(kind=c_char), pointer :: chars(:)
        interface
            integer(c_size_t) function strlen(address) bind(c)
                import
                type(c_ptr), value :: address
            end function
        end interface
        text = ''
        if (.not. c_associated(address)) return
        call c_f_pointer(address, chars, [strlen(address)])
        text = transfer(chars, repeat(' ', size(chars)))
    end function

    function halocline_error() result(text)
        character(:), allocatable :: text
        interface
            type(c_ptr) function in_c() bind(c, name='halocline_error')
                import
            end function
        end interface
        text = fortran_text(in_c())
    end function

    ! With mpi_f08, give comm%mpi_val.
    integer function halocline_context_create(comm, device, context)
        integer, intent(in) :: comm
        character(*), intent(in) :: device
        type(c_ptr), intent(out) :: context
        character(kind=c_char), target :: room(len(device) + 1)
        interface
            integer(c_int) function in_c(comm, device, context) &
                bind(c, name='halocline_context_create_f')
                import
                integer(c_int), value :: comm
                type(c_ptr), value :: device
                type(c_ptr), intent(out) :: context
            end function
        end interface
        halocline_context_create = in_c(int(comm, c_int), c_text(device, room), context)
    end function

    integer function halocline_context_create_alone(device, context)
        character(*), intent(in) :: device
        type(c_ptr), intent(out) :: context
        character(kind=c_char), target :: room(len(device) + 1)
        interface
            integer(c_int) function in_c(device, context) &
                bind(c, name='halocline_context_create_alone')
                import
                type(c_ptr), value :: device
                type(c_ptr), intent(out) :: context
            end function
        end interface
        halocline_context_create_alone = in_c(c_text(device, room), context)
    end function

    integer function halocline_case_create(context, path, spec)
        type(c_ptr), intent(in) :: context
        character(*), intent(in) :: path
        type(c_ptr), intent(out) :: spec
        character(kind=c_char), target :: room(len(path) + 1)
        interface
            integer(c_int) function in_c(context, path, spec) bind(c, name='halocline_case_create')
                import
                type(c_ptr), value :: context, path
                type(c_ptr), intent(out) :: spec
            end function
        end interface
        halocline_case_create = in_c(context, c_text(path, room), spec)
    end function

    integer function halocline_case_set(spec, key, text)
        type(c_ptr), intent(in) :: spec
        character(*), intent(in) :: key, text
        interface
            integer(c_int) function in_c(spec, key, text) bind(c, name='halocline_case_set')
                import
                type(c_ptr), value :: spec
                character(kind=c_char), intent(in) :: key(*), text(*)
            end function
        end interface
        halocline_case_set = in_c(spec, terminated(key), terminated(text))
    end function

    ! `values` is c_loc of an array, which is borrowed until the case is destroyed.
    integer function halocline_case_add_array(spec, name, box, values, pitch)
        type(c_ptr), intent(in) :: spec, values
        character(*), intent(in) :: name
        type(halocline_box), intent(in) :: box
        integer(c_int64_t), intent(in) :: pitch
        interface
            integer(c_int) function in_c(spec, name, box, values, pitch) &
                bind(c, name='halocline_case_add_array')
                import
                type(c_ptr), value :: spec, values
                character(kind=c_char), intent(in) :: name(*)
                type(halocline_box), value :: box
                integer(c_int64_t), value :: pitch
            end function
        end interface
        halocline_case_add_array = in_c(spec, terminated(name), box, values, pitch)
    end function

    integer function halocline_solver_restart(spec, path, solver)
        type(c_ptr), intent(in) :: spec
        character(*), intent(in) :: path
        type(c_ptr), intent(out) :: solver
        interface
            integer(c_int) function in_c(spec, path, solver) bind(c, name='halocline_solver_restart')
                import
                type(c_ptr), value :: spec
                character(kind=c_char), intent(in) :: path(*)
                type(c_ptr), intent(out) :: solver
            end function
        end interface
        halocline_solver_restart = in_c(spec, terminated(path), solver)
    end function

    integer function halocline_solver_checkpoint(solver, path)
        type(c_ptr), intent(in) :: solver
        character(*), intent(in) :: path
        interface
            integer(c_int) function in_c(solver, path) bind(c, name='halocline_solver_checkpoint')
                import
                type(c_ptr), value :: solver
                character(kind=c_char), intent(in) :: path(*)
            end function
        end interface
        halocline_solver_checkpoint = in_c(solver, terminated(path))
    end function

    integer function halocline_halo_create(context, tile, mode, halo)
        type(c_ptr), intent(in) :: context
        type(halocline_halo_shape), intent(in) :: tile
        character(*), intent(in) :: mode
        type(c_ptr), intent(out) :: halo
        character(kind=c_char), target :: room(len(mode) + 1)
        interface
            integer(c_int) function in_c(context, tile, mode, halo) &
                bind(c, name='halocline_halo_create')
                import
                type(c_ptr), value :: context, mode
                type(halocline_halo_shape), intent(in) :: tile
                type(c_ptr), intent(out) :: halo
            end function
        end interface
        halocline_halo_create = in_c(context, tile, c_text(mode, room), halo)
    end function

    function halocline_halo_mode(halo) result(text)
        type(c_ptr), intent(in) :: halo
        character(:), allocatable :: text
        interface
            type(c_ptr) function in_c(halo) bind(c, name='halocline_halo_mode')
                import
                type(c_ptr), value :: halo
            end function
        end interface
        text = fortran_text(in_c(halo))
    end function

end module
